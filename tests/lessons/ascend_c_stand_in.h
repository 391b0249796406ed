// Just enough of Ascend C's names to run lesson 23's listings on a CPU. Copies and Muls are printed.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

#define __aicore__
#define __global__
#define __gm__
#define GM_ADDR uint8_t*
#define REGISTER_TILING_DEFAULT(Struct) using Registered = Struct
#define GET_TILING_DATA(name, address) Registered name = *(Registered*)address
#define IMPL_OP_OPTILING(Op) int registered = Registry()

namespace AscendC {
enum class TPosition { VECIN, VECOUT };
struct DataCopyExtParams { uint16_t rows; uint32_t bytes, srcGap, dstGap, reserved; };
template <class T> struct DataCopyPadExtParams {};
template <class T> struct LocalTensor { T* at; };
template <class T> struct GlobalTensor {
  T* at;
  void SetGlobalBuffer(T* address) { at = address; }
  GlobalTensor operator[](uint64_t offset) const { return {at + offset}; }
};
template <TPosition, int> struct TQue {
  std::deque<void*> idle, queued;
  static void* Take(std::deque<void*>& from) {
    void* first = from.at(0);
    from.pop_front();
    return first;
  }
  template <class T> LocalTensor<T> AllocTensor() { return {(T*)Take(idle)}; }
  template <class T> LocalTensor<T> DeQue() { return {(T*)Take(queued)}; }
  template <class T> void EnQue(const LocalTensor<T>& tensor) { queued.push_back(tensor.at); }
  template <class T> void FreeTensor(LocalTensor<T>& tensor) { idle.push_back(tensor.at); }
};
struct TPipe {
  template <class Queue> void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
    while (count--) queue.idle.push_back(malloc(bytes));
  }
};
inline int64_t core;
inline int64_t GetBlockIdx() { return core; }
template <class To, class From> void DataCopy(To to, From from, uint32_t count) {
  printf("data_copy %u\n", count / 8 * 32);
  memcpy(to.at, from.at, count / 8 * 32);
}
template <class To, class From, class... Pad>
void DataCopyPad(To to, From from, DataCopyExtParams row, Pad...) {
  printf("data_copy_pad %u\n", row.bytes);
  memcpy(to.at, from.at, row.bytes);
}
template <class T> void Muls(LocalTensor<T> to, LocalTensor<T> from, T factor, int32_t count) {
  printf("muls %d\n", 4 * count);
  for (int i = 0; i < count; i++) to.at[i] = from.at[i] * factor;
}
}

namespace ge {
enum graphStatus { GRAPH_SUCCESS, GRAPH_FAILED };
}
namespace gert {
struct TilingContext {
  int64_t n, cores, ubBytes, blockDim, key, fields[8];
  size_t workspace;
  TilingContext* GetInputShape(int) { return this; }
  TilingContext& GetStorageShape() { return *this; }
  int64_t GetShapeSize() { return n; }
  TilingContext* GetPlatformInfo() { return this; }
  template <class T> T* GetTilingData() { return (T*)fields; }
  void SetBlockDim(uint32_t count) { blockDim = count; }
  void SetTilingKey(uint64_t value) { key = value; }
  size_t* GetWorkspaceSizes(int) { return &workspace; }
};
}
namespace platform_ascendc {
enum class CoreMemType { UB };
struct PlatformAscendC {
  gert::TilingContext* told;
  explicit PlatformAscendC(gert::TilingContext* info) : told(info) {}
  uint32_t GetCoreNumAiv() { return told->cores; }
  void GetCoreMemSize(CoreMemType, uint64_t& bytes) { bytes = told->ubBytes; }
};
}
struct Registry {
  template <class Function> int Tiling(Function) { return 0; }
};

ge::graphStatus Tile(gert::TilingContext*);
extern "C" void twice(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR);

// Arguments: n, cores, bytes of UB. Prints the plan, each core's steps, and y.
int main(int, char** given) {
  gert::TilingContext call{atol(given[1]), atol(given[2]), atol(given[3])};
  if (Tile(&call) != ge::GRAPH_SUCCESS) return 1;
  for (long number : {call.blockDim, call.fields[0], call.fields[1], call.fields[2]})
    printf("%ld ", number);
  puts("");
  std::vector<float> x(call.n), y(call.n);
  for (int i = 0; i < call.n; i++) x[i] = i + 1;
  for (AscendC::core = 0; AscendC::core < call.blockDim; AscendC::core++)
    twice((GM_ADDR)x.data(), (GM_ADDR)y.data(), nullptr, (GM_ADDR)call.fields);
  for (float value : y) printf("%g ", value);
}
