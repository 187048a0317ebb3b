// Threshold on the card, at the speed of a copy.
//
// A thread moves a packet of voxels at a time: 16 bytes of the wider of the two pixel types, so
// that every access of a warp is contiguous. The few voxels at either end go one by one.
#include "runtime/launch.cuh"
#include "threshold/paths.h"

#include <string.h>
#include <type_traits>

namespace {

constexpr int packet_bytes = 16;

template <typename T, int Length> struct alignas(sizeof(T) * Length) packet {
  T values[Length];
};

template <typename In, typename Out>
constexpr int packet_length = packet_bytes / HB_MAX(sizeof(In), sizeof(Out));

// Marks the output as the first to leave the cache, so that it does not push out the input.
template <typename Packet> __device__ void store_streaming(Packet *place, Packet value) {
#ifdef __NVCC__
  using narrow = std::conditional_t<sizeof(Packet) == 2, uint16_t, uint32_t>;
  using wide = std::conditional_t<sizeof(Packet) == 8, uint2, uint4>;
  std::conditional_t<sizeof(Packet) <= 4, narrow, wide> bits;
  memcpy(&bits, &value, sizeof bits);
  __stcs((decltype(bits) *)place, bits);
#else // clang has no __stcs
  *place = value;
#endif
}

#define DEFINE_WITHIN(tag, type)                                                                   \
  __device__ bool within(const hb_interval &interval, type value) {                                \
    return hb_within_##type(&interval, value);                                                     \
  }
HB_EACH_TESTED(DEFINE_WITHIN)

template <typename In, typename Out>
__global__ void threshold_kernel(hb_threshold_rule rule, const In *input, Out *output, int64_t head,
                                 int64_t packets, int64_t count) {
  constexpr int length = packet_length<In, Out>;
  const auto classify = [&](In value) {
    return within(rule.interval, value) ? (Out)rule.inside : (Out)rule.outside;
  };
  HB_EACH_ITEM(item, packets) {
    const packet<In, length> given = ((const packet<In, length> *)(input + head))[item];
    packet<Out, length> result;
    for (int i = 0; i < length; ++i) {
      result.values[i] = classify(given.values[i]);
    }
    store_streaming((packet<Out, length> *)(output + head) + item, result);
  }
  HB_EACH_ITEM(item, count - packets * length) {
    const int64_t voxel = item < head ? item : item + packets * length;
    output[voxel] = classify(input[voxel]);
  }
}

template <typename In, typename Out>
hb_status launch(hb_context *context, const hb_threshold_rule *rule, const In *input, Out *output,
                 int64_t count) {
  constexpr int length = packet_length<In, Out>;
  const int64_t phase = (uintptr_t)input / sizeof(In) % length;
  const bool in_step = phase == (int64_t)((uintptr_t)output / sizeof(Out) % length);
  const int64_t head = in_step ? HB_MIN((length - phase) % length, count) : count;
  const int64_t packets = (count - head) / length;
  const int64_t items = HB_MAX(packets, count - packets * length);

  // A thread for each packet: blocks that start in order sweep memory in order, while a grid that
  // only fills the card and loops drifts apart, and is several per cent slower.
  hb_launch shape;
  HB_TRY(hb_launch_shape(context, (const void *)threshold_kernel<In, Out>, 0, 0, &shape));
  const int blocks = (int)HB_MIN(hb_divide_up(items, shape.threads), (int64_t)INT32_MAX);
  threshold_kernel<<<blocks, shape.threads, 0, hb_stream(context)>>>(*rule, input, output, head,
                                                                     packets, count);
  return hb_cuda_status(context, cudaGetLastError());
}

template <typename In>
hb_status launch_from(hb_context *context, const hb_threshold_rule *rule, const In *input,
                      void *output, int64_t count) {
  switch (rule->output_size) {
  case 1:
    return launch(context, rule, input, (uint8_t *)output, count);
  case 2:
    return launch(context, rule, input, (uint16_t *)output, count);
  case 4:
    return launch(context, rule, input, (uint32_t *)output, count);
  default:
    return launch(context, rule, input, (uint64_t *)output, count);
  }
}

} // namespace

hb_status hb_threshold_cuda(hb_context *context, const hb_threshold_rule *rule, const void *input,
                            void *output, int64_t count) {
  switch (rule->interval.tested) {
#define LAUNCH(tag, type)                                                                          \
  case tag:                                                                                        \
    return launch_from(context, rule, (const type *)input, output, count);
    HB_EACH_TESTED(LAUNCH)
  default:
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the input has an unknown pixel type");
  }
}
