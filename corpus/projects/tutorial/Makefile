# A toy model of heat in a column of soil. GCC 12 miscompiles it for GPUs (GCC bug 95397).
FC = gfortran
OFFLOAD = disable
# The ptxas of CUDA 13 refuses GCC 12's default target, so GCC must not ask it.
FFLAGS = -O2 -fopenacc -foffload=$(OFFLOAD) -foffload-options=-Wa,--no-verify

soil: src/physics.o src/main.o
	$(FC) $(FFLAGS) $^ -o $@

src/main.o: src/physics.o

%.o: %.f90
	$(FC) $(FFLAGS) -c $< -o $@
