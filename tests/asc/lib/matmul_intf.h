// Our stand-in for the Matmul library. As in kernel_operator.h, each call only prints itself.
#pragma once
#include "kernel_operator.h"

struct TCubeTiling { int32_t fields[50]; };
enum class CubeFormat { ND };
enum class LayoutMode { NONE };
enum class BatchMode { BATCH_LESS_THAN_L1 };
enum class IterateOrder { UNDEF };
enum class ScheduleType { INNER_PRODUCT };
enum class BatchOutMode { SINGLE_BATCH };
struct MatmulConfig { template <class... All> constexpr MatmulConfig(All...) {} };
#define REGIST_MATMUL_OBJ(pipe, system, cube, tiles) AscendC::Log("register_matmul")

// In a mixed launch, the cube core first clears the workspace. We follow the vector cores.
namespace AscendC { enum { AIC, AIV }; }
constexpr int g_coreType = AscendC::AIV;
template <class... All> void ffts_cross_core_sync(All...) {}

namespace matmul {
template <class T> void clearWorkspace(T) {}
using AscendC::Address, AscendC::Log;
template <AscendC::TPosition, CubeFormat, class, bool = false, LayoutMode = LayoutMode::NONE> struct MatmulType {};
template <class A, class B, class C, class Bias, const MatmulConfig&> struct Matmul {
  template <class... All> void SetOrgShape(All... sides) { Log("set_org_shape", sides...); }
  template <class... All> void SetSingleShape(All... sides) { Log("set_single_shape", sides...); }
  void SetTensorA(Address tensor, bool transposed) { Log("set_tensor_a", tensor, transposed); }
  void SetTensorB(Address tensor, bool transposed) { Log("set_tensor_b", tensor, transposed); }
  template <bool, class... All> void IterateAll(Address tensor, All...) { Log("iterate_all", tensor); }
  void End() { Log("end"); }
};
}
