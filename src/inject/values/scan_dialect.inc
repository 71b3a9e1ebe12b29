// OpenCL's names, for building the scanning kernel as CUDA or HIP with none of their headers.
using namespace gputap::inject;

#define HELPER static inline __attribute__((device, always_inline))
#define SHARED __attribute__((shared))
#define __constant static const __attribute__((device))
#define __global
#define __local
#define get_local_size(dimension) scan_group_size

#ifdef __NVPTX__
#define __kernel extern "C" __attribute__((global, launch_bounds(scan_group_size, 2)))
#define get_local_id(dimension) __nvvm_read_ptx_sreg_tid_x()
#define get_group_id(dimension) __nvvm_read_ptx_sreg_ctaid_x()
#define barrier(fence) __syncthreads()
#else
#define __kernel \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(scan_group_size, scan_group_size)))
#define get_local_id(dimension) __builtin_amdgcn_workitem_id_x()
#define get_group_id(dimension) __builtin_amdgcn_workgroup_id_x()
#define barrier(fence)                                                                  \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#endif
