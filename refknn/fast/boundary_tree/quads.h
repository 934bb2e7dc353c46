/* Four doubles, one for each of four children whose rows may lie anywhere in the store.
 * walk.pxi says what each primitive does.
 */
#include "vectors.h" /* for PRIMITIVE, prefetch and the intrinsics */

#if defined(REFKNN_AVX2)

typedef __m256d quad;
#define q_of _mm256_setr_pd
#define q_splat _mm256_set1_pd
#define q_store _mm256_storeu_pd
#define q_add _mm256_add_pd
#define q_sub _mm256_sub_pd
#define q_mul _mm256_mul_pd
#define q_min _mm256_min_pd
#define q_if_less(a, b, yes, no) _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ))
PRIMITIVE double q_least(quad a) {
    __m128d two = _mm_min_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
}
PRIMITIVE quad squares(const double *x, const double *q) {
    quad difference = q_sub(_mm256_loadu_pd(x), _mm256_loadu_pd(q));
    return q_mul(difference, difference);
}
PRIMITIVE quad q_add_four_squares(quad sum, const double *x, const Py_ssize_t *at, const double *q) {
    quad a = squares(x + at[0], q), b = squares(x + at[1], q);
    quad c = squares(x + at[2], q), d = squares(x + at[3], q);
    quad even_ab = _mm256_unpacklo_pd(a, b), odd_ab = _mm256_unpackhi_pd(a, b);
    quad even_cd = _mm256_unpacklo_pd(c, d), odd_cd = _mm256_unpackhi_pd(c, d);
    quad even_mixed = _mm256_permute2f128_pd(even_ab, even_cd, 0x21);
    quad odd_mixed = _mm256_permute2f128_pd(odd_ab, odd_cd, 0x21);
    sum = q_add(sum, _mm256_blend_pd(even_ab, even_mixed, 12));
    sum = q_add(sum, _mm256_blend_pd(odd_ab, odd_mixed, 12));
    sum = q_add(sum, _mm256_blend_pd(even_mixed, even_cd, 12));
    return q_add(sum, _mm256_blend_pd(odd_mixed, odd_cd, 12));
}

#else

typedef struct { double d[4]; } quad;
#define EACH(value) { quad r; for (int l = 0; l < 4; l++) r.d[l] = value; return r; }
PRIMITIVE quad q_of(double a, double b, double c, double d) { quad r = {{a, b, c, d}}; return r; }
PRIMITIVE quad q_splat(double x) EACH(x)
PRIMITIVE void q_store(double *p, quad a) { for (int l = 0; l < 4; l++) p[l] = a.d[l]; }
PRIMITIVE quad q_add(quad a, quad b) EACH(a.d[l] + b.d[l])
PRIMITIVE quad q_sub(quad a, quad b) EACH(a.d[l] - b.d[l])
PRIMITIVE quad q_mul(quad a, quad b) EACH(a.d[l] * b.d[l])
PRIMITIVE double lesser(double a, double b) { return a < b ? a : b; }
PRIMITIVE quad q_min(quad a, quad b) EACH(lesser(a.d[l], b.d[l]))
PRIMITIVE quad q_if_less(quad a, quad b, quad yes, quad no) EACH(a.d[l] < b.d[l] ? yes.d[l] : no.d[l])
PRIMITIVE double q_least(quad a) { return lesser(lesser(a.d[0], a.d[1]), lesser(a.d[2], a.d[3])); }
PRIMITIVE double square(double x) { return x * x; }
PRIMITIVE quad q_add_four_squares(quad sum, const double *x, const Py_ssize_t *at, const double *q)
    EACH(sum.d[l] + square(x[at[l]] - q[0]) + square(x[at[l] + 1] - q[1])
         + square(x[at[l] + 2] - q[2]) + square(x[at[l] + 3] - q[3]))

#endif
