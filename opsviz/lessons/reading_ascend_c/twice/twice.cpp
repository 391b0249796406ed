#include "kernel_operator.h"
#include "twice_data.h"
using namespace AscendC;

class TwiceKernel {
 public:
  GlobalTensor<float> xGm;
  GlobalTensor<float> yGm;
  TQue<TPosition::VECIN, 1> xQueue;
  TQue<TPosition::VECOUT, 1> yQueue;
  TPipe pipe;

  __aicore__ inline void Init(
      GM_ADDR x, GM_ADDR y, int tile) {
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    pipe.InitBuffer(xQueue, 2, 4 * tile);
    pipe.InitBuffer(yQueue, 2, 4 * tile);
  }

  __aicore__ inline void Process(
      int n, int share, int tile) {
    int first = GetBlockIdx() * share;
    int load = n - first;
    load = share < load ? share : load;
    for (int done = 0; done < load; done += tile) {
      int left = load - done;
      int count = tile < left ? tile : left;
      int at = first + done;
      CopyIn(at, count);
      Compute(count);
      CopyOut(at, count);
    }
  }

  __aicore__ inline void CopyIn(int at, int count) {
    auto xUb = xQueue.AllocTensor<float>();
    uint32_t size = 4 * count;
    DataCopyExtParams row{1, size, 0, 0, 0};
    DataCopyPadExtParams<float> pad{};
    DataCopyPad(xUb, xGm[at], row, pad);
    xQueue.EnQue(xUb);
  }

  __aicore__ inline void Compute(int count) {
    auto xUb = xQueue.DeQue<float>();
    auto yUb = yQueue.AllocTensor<float>();
    Muls(yUb, xUb, 2.0f, count);
    yQueue.EnQue(yUb);
    xQueue.FreeTensor(xUb);
  }

  __aicore__ inline void CopyOut(int at, int count) {
    auto yUb = yQueue.DeQue<float>();
    uint32_t size = 4 * count;
    DataCopyExtParams row{1, size, 0, 0, 0};
    DataCopyPad(yGm[at], yUb, row);
    yQueue.FreeTensor(yUb);
  }
};

extern "C" __global__ __aicore__ void twice(
    GM_ADDR x, GM_ADDR y,
    GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(TwiceData);
  GET_TILING_DATA(data, tiling);
  TwiceKernel kernel;
  kernel.Init(x, y, data.tile);
  kernel.Process(data.n, data.share, data.tile);
}
