// Our stand-in for the Ascend C library. It computes nothing: each call prints its name and its
// operands. A tensor is a byte address, and GetValue takes its answers from standard input.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <type_traits>
#include <vector>

#define __aicore__
#define __global__
#define __gm__
using half = _Float16;
inline void set_ffts_base_addr(uint64_t) {}
enum pipe_t { PIPE_S = 1, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };

namespace AscendC {
// An enumerator's number is its place in the model's own enumeration, counted from 1.
enum class TPosition { VECIN, VECOUT, VECCALC, GM };
enum class HardEvent { MTE2_V = 1, V_MTE2, V_MTE3, MTE3_V, MTE2_MTE3, MTE3_MTE2, V_V, S_V, V_S, S_MTE2, MTE2_S, S_MTE3, MTE3_S };
enum class RoundMode { CAST_NONE = 1, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CacheLine { SINGLE_CACHE_LINE = 1, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_OUT };
enum class CMPMODE { LT = 1, GT, EQ, LE, GE, NE };
enum class SELMODE { VSEL_CMPMASK_SPR = 1, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder { ORDER_VALUE_INDEX = 1, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int16_t ONE_BLK_SIZE = 32;

struct DataCopyExtParams { uint16_t rows; uint32_t length, srcGap, dstGap, reserved; };
struct DataCopyParams { uint16_t rows, length, srcGap, dstGap; };
template <class T> struct DataCopyPadExtParams { bool fills; uint16_t left, right; T value; };
struct UnaryRepeatParams { uint16_t a, b; uint8_t c, d; };
struct BinaryRepeatParams { uint8_t a, b, c, d, e, f; };
struct CopyRepeatParams { uint16_t a, b, c, d; };
struct BrcbRepeatParams { uint16_t a, b; };
struct Address { int64_t at; };

inline int64_t core, cores, calls;
inline int64_t GetBlockIdx() { return core; }
inline int64_t GetBlockNum() { return cores; }

template <class... All> void Log(const char* name, const All&... all);
template <class T> void Say(const T& value) {
  if constexpr (std::is_base_of_v<Address, T>) Say(value.at);
  // pyasc passes a number of repeats, or a stride, as an int8_t to a parameter without a sign.
  else if constexpr (std::is_same_v<T, int8_t>) Say(uint8_t(value));
  else if constexpr (std::is_enum_v<T>) Say(int(value));
  else if constexpr (std::is_array_v<T>) for (auto word : value) Say(word);
  else printf(" %.17g", double(value));
}
template <class... All> void SayAll(const All&... all) { (Say(all), ...); }
inline void Say(const DataCopyExtParams& p) { SayAll(p.rows, p.length, p.srcGap, p.dstGap); }
inline void Say(const DataCopyParams& p) { SayAll(p.rows, p.length, p.srcGap, p.dstGap); }
template <class T> void Say(const DataCopyPadExtParams<T>&) {}
inline void Say(const UnaryRepeatParams& p) { SayAll(p.a, p.b, p.c, p.d); }
inline void Say(const BinaryRepeatParams& p) { SayAll(p.a, p.b, p.c, p.d, p.e, p.f); }
inline void Say(const CopyRepeatParams& p) { SayAll(p.a, p.b, p.c, p.d); }
inline void Say(const BrcbRepeatParams& p) { SayAll(p.a, p.b); }
template <class... All> void Log(const char* name, const All&... all) {
  if (++calls > 2000000) exit(3);
  printf("%s", name);
  (Say(all), ...);
  puts("");
}

template <class T, class Self> struct Tensor : Address {
  Self operator[](int64_t offset) const { Self moved; moved.at = at + offset * int64_t(sizeof(T)); return moved; }
  void SetValue(int64_t offset, T value) const { Log("set_value", (*this)[offset], double(value)); }
  T GetValue(int64_t offset) const {
    double value = 0;
    if (scanf("%lf", &value) != 1) exit(4);
    Log("get_value", (*this)[offset], value);
    return T(value);
  }
};
template <class T> struct GlobalTensor : Tensor<T, GlobalTensor<T>> {
  void SetGlobalBuffer(T* address, int64_t = 0) { this->at = int64_t(address); }
};
template <class T> struct LocalTensor : Tensor<T, LocalTensor<T>> {
  LocalTensor() = default;
  LocalTensor(TPosition, uint32_t address, uint32_t) { this->at = address; }
  template <class U> LocalTensor<U> ReinterpretCast() const { return {TPosition::VECIN, uint32_t(this->at), 0}; }
};

// As in Huawei's library, the lowest free id is taken, and a queue's buffers take turns.
inline std::map<HardEvent, std::set<int>> taken;
inline int Lowest(HardEvent event) { int id = 0; while (taken[event].count(id)) id++; return id; }
inline int Take(HardEvent event) { return *taken[event].insert(Lowest(event)).first; }
template <TPosition pos, int> struct TQue {
  static constexpr HardEvent filled = pos == TPosition::VECIN ? HardEvent::MTE2_V : HardEvent::V_MTE3;
  static constexpr HardEvent emptied = pos == TPosition::VECIN ? HardEvent::V_MTE2 : HardEvent::MTE3_V;
  std::vector<uint32_t> buffers;
  std::map<uint32_t, int> idle;
  std::deque<std::pair<uint32_t, int>> queued;
  size_t next = 0;
  template <class T> LocalTensor<T> AllocTensor() {
    Log("alloc_tensor");
    if (idle.empty()) exit(5);
    while (!idle.count(buffers[next % buffers.size()])) next++;
    uint32_t address = buffers[next++ % buffers.size()];
    taken[emptied].erase(idle[address]);
    idle.erase(address);
    return {pos, address, 0};
  }
  void EnQue(Address tensor) { Log("enque", tensor); queued.push_back({tensor.at, Take(filled)}); }
  template <class T> LocalTensor<T> DeQue() {
    Log("deque");
    auto [address, id] = queued.at(0);
    queued.pop_front();
    taken[filled].erase(id);
    return {pos, address, 0};
  }
  void FreeTensor(Address tensor) { Log("free_tensor", tensor); idle[tensor.at] = Take(emptied); }
};
// pyasc declares one of these beside each TBuf, and never uses it.
template <TPosition, TPosition, int> struct TQueBind {};
template <TPosition pos> struct TBuf {
  uint32_t address;
  template <class T> LocalTensor<T> Get(uint32_t = 0) { return {pos, address, 0}; }
};
struct TPipe {
  uint32_t used = 0;
  TPipe() { taken.clear(); }
  uint32_t Next(uint32_t bytes) { uint32_t at = used; used += (bytes + 31) / 32 * 32; return at; }
  template <class Queue> void InitBuffer(Queue& queue, int count, uint32_t bytes) {
    Log("init_buffer", count, bytes);
    while (count--) queue.buffers.push_back(Next(bytes)), queue.idle[queue.buffers.back()] = -1;
  }
  template <class Buffer> void InitBuffer(Buffer& buffer, uint32_t bytes) { Log("init_buffer", 1, bytes); buffer.address = Next(bytes); }
  template <HardEvent event> int FetchEventID() { return Lowest(event); }
  template <HardEvent event> int AllocEventID() { return Take(event); }
  template <HardEvent event> void ReleaseEventID(int id) { taken[event].erase(id); }
};

template <HardEvent event> void SetFlag(int id) { Log("set_flag", event, id); }
template <HardEvent event> void WaitFlag(int id) { Log("wait_flag", event, id); }
template <pipe_t pipe> void PipeBarrier() { Log("pipe_barrier", pipe); }
template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(Address tensor) { Log("data_cache_clean_and_invalid", lines, tensor); }

// pyasc gives a call one or two types, and perhaps whether it sets the mask.
#define CALL(Name, name) \
  template <class T = void, bool sets = true, class... All> void Name(const All&... all) { Log(sets ? #name : "no_mask", all...); } \
  template <class T, class U, bool sets = true, class... All> void Name(const All&... all) { Log(sets ? #name : "no_mask", all...); }
CALL(DataCopy, data_copy) CALL(DataCopyPad, data_copy_pad) CALL(Copy, copy)
CALL(Add, add) CALL(Sub, sub) CALL(Mul, mul) CALL(Div, div) CALL(Max, max) CALL(Min, min)
CALL(Adds, adds) CALL(Muls, muls) CALL(Maxs, maxs) CALL(Mins, mins) CALL(LeakyRelu, leaky_relu)
CALL(Abs, abs) CALL(Exp, exp) CALL(Ln, ln) CALL(Reciprocal, reciprocal) CALL(Relu, relu)
CALL(Rsqrt, rsqrt) CALL(Sqrt, sqrt) CALL(Axpy, axpy) CALL(Duplicate, duplicate) CALL(Cast, cast)
CALL(Gather, gather) CALL(Brcb, brcb) CALL(Transpose, transpose)
CALL(Compare, compare) CALL(CompareScalar, compare_scalar) CALL(Select, select)
CALL(ReduceSum, reduce_sum) CALL(ReduceMax, reduce_max) CALL(ReduceMin, reduce_min)
CALL(WholeReduceSum, whole_reduce_sum) CALL(WholeReduceMax, whole_reduce_max) CALL(WholeReduceMin, whole_reduce_min)
CALL(BlockReduceSum, block_reduce_sum) CALL(BlockReduceMax, block_reduce_max) CALL(BlockReduceMin, block_reduce_min)
CALL(SetAtomicAdd, set_atomic_add) CALL(SetAtomicMax, set_atomic_max) CALL(SetAtomicMin, set_atomic_min)
CALL(SetAtomicNone, set_atomic_none) CALL(InitSocState, init_soc_state) CALL(SyncAll, sync_all)
}
