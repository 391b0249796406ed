#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "twice_data.h"
using namespace platform_ascendc;

ge::graphStatus Tile(gert::TilingContext* context) {
  auto* x = context->GetInputShape(0);
  int64_t n = x->GetStorageShape().GetShapeSize();
  if (n < 1 || n > INT32_MAX / 2)
    return ge::GRAPH_FAILED;

  PlatformAscendC chip(context->GetPlatformInfo());
  int64_t cores = chip.GetCoreNumAiv();
  uint64_t ubBytes = 0;
  chip.GetCoreMemSize(CoreMemType::UB, ubBytes);

  int64_t share = (n + cores - 1) / cores;
  int64_t tile = ubBytes / 4 / 32 * 8;
  int64_t blockDim = (n + share - 1) / share;

  auto* data = context->GetTilingData<TwiceData>();
  *data = {n, share, tile};
  context->SetBlockDim(blockDim);
  context->SetTilingKey(0);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Twice).Tiling(Tile);
