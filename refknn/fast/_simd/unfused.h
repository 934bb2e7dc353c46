/* Before Visual Studio 2022, /fp:precise fuses multiply-adds. setup.py puts this in every module. */
#pragma fp_contract(off)
