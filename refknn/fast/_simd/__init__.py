"""Vector instructions: the primitives, what the processor has, and the choice of kernels."""
