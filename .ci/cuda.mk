# Which GPUs to build for, and how nvcc is called.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
ARCHS_all := 75 80 86 89 90 100 120
# A driver that does not name its GPUs, as on older Jetsons, gets them all. Cards before Turing get none.
REPORTED_ARCHS := $(sort $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
	sed -n 's/^\([0-9]*\)\.\([0-9]\)$$/\1\2/p'))
ARCHS_native := $(filter-out 3% 5% 6% 70 72,$(or $(REPORTED_ARCHS),$(if $(wildcard /dev/nvgpu),$(ARCHS_all))))

# A package runs on other machines, and so does CUDA code built where there is no GPU.
IS_FOR_ELSEWHERE := $(filter deb,$(MAKECMDGOALS))$(DESTDIR)$(if $(ARCHS_native),,$(filter 1,$(CUDA)))
CUDA_ARCHS ?= $(if $(IS_FOR_ELSEWHERE),all,native)
WANTED_ARCHS := $(strip $(foreach arch,$(CUDA_ARCHS),$(if $(filter all native,$(arch)),$(ARCHS_$(arch)),$(arch))))

ifeq ($(CUDA),0)
BUILDING_FOR := the CPU alone, as CUDA=0 asks
else ifeq ($(NVCC),)
BUILDING_FOR := the CPU alone: nvcc is not installed
else ifeq ($(WANTED_ARCHS),)
BUILDING_FOR := the CPU alone: there is no Turing or newer GPU here (CUDA_ARCHS=all builds for other machines)
else
HAS_CUDA := 1
NVCC_RELEASE := $(shell $(NVCC) --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
ifneq ($(shell printf '%s\n' 11.8 $(NVCC_RELEASE) | sort -V | head -1),11.8)
$(error nvcc is $(NVCC_RELEASE), and must be 11.8 or later; NVCC= names another, and CUDA=0 builds for the CPU alone)
endif
# The driver compiles PTX for any later card, so the lowest architecture's covers every card that has no
# machine code here: those in between, such as Jetson's, and those that are newer than this nvcc.
ARCHS := $(shell printf '%s\n' $(filter $(shell $(NVCC) --list-gpu-code | tr -d sm_),$(WANTED_ARCHS)) | sort -nu)
PTX_ARCH := $(firstword $(ARCHS) 75)
GENCODE := $(foreach arch,$(ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(PTX_ARCH),code=compute_$(PTX_ARCH)
BUILDING_FOR := the CPU and for GPUs: $(addprefix sm_,$(ARCHS)) (and PTX for sm_$(PTX_ARCH) or later)
endif

ifeq ($(CUDA):$(HAS_CUDA),1:)
$(error CUDA=1, but $(if $(NVCC),CUDA_ARCHS names no architecture that is here,nvcc is not installed))
endif

# nvcc may be a wrapper script far from its toolkit, so it is asked; late, as it answers only once gcc is there.
nvcc_setting = $(shell $(NVCC) --dryrun any.o 2>&1 | sed -n 's/^.. $1=//p')
