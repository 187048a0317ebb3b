// The suites "threshold" and "mask". They share a file because ITK's headers are slow to compile.
#include "Benchmarks/bench.h"
#include "Benchmarks/threshold_baseline.h"

#include <itkBinaryDilateImageFilter.h>
#include <itkBinaryErodeImageFilter.h>
#include <itkBinaryFillholeImageFilter.h>
#include <itkBinaryThresholdImageFilter.h>
#include <itkConnectedComponentImageFilter.h>
#include <itkFlatStructuringElement.h>

#include <algorithm>
#include <atomic>
#include <future>

namespace bench {
namespace {

using support::Buffer;
using support::check;
using Mask = support::Image<uint8_t>;
using ItkScan = itk::Image<int16_t, 3>;
using ItkMask = itk::Image<uint8_t, 3>;
using ItkSlice = itk::Image<uint8_t, 2>;
using Disc = itk::FlatStructuringElement<2>;

constexpr int16_t lower = 100;
constexpr int16_t upper = 150;

// An ITK image over voxels that it does not own.
template <unsigned Dimension, typename T> auto as_itk(const T *voxels, const hb_grid &grid) {
  auto image = itk::Image<T, Dimension>::New();
  itk::Size<Dimension> size;
  std::copy_n(grid.size, Dimension, size.begin());
  image->SetRegions(size);
  image->GetPixelContainer()->SetImportPointer(const_cast<T *>(voxels),
                                               image->GetBufferedRegion().GetNumberOfPixels());
  return image;
}

ItkMask::Pointer itk_threshold(const Scan &scan, int16_t least, int16_t most) {
  auto filter = itk::BinaryThresholdImageFilter<ItkScan, ItkMask>::New();
  filter->SetInput(as_itk<3>(scan.voxels.data(), scan.grid));
  filter->SetLowerThreshold(least);
  filter->SetUpperThreshold(most);
  filter->SetInsideValue(1);
  filter->Update();
  return filter->GetOutput();
}

// Times a peer that allocates its result. Freeing the last one is not counted.
Timing time_peer(const Bench &run, ItkMask::Pointer &result,
                 const std::function<ItkMask::Pointer()> &make) {
  return run.time([&] { result = make(); }, [&] { result = nullptr; });
}

// Times `write` into a mask that is allocated as ITK allocates it, and checks the result.
Timing time_fresh(const Bench &run, const hb_grid &grid, const uint8_t *expected,
                  const std::function<void(const hb_volume &)> &write) {
  const int64_t count = hb_grid_voxels(&grid);
  std::unique_ptr<uint8_t[]> mask;
  const Timing timing = run.time(
      [&] {
        mask.reset(new uint8_t[count]);
        write({mask.get(), HB_MEMORY_HOST, HB_UINT8, grid});
      },
      [&] { mask.reset(); });
  require(std::equal(expected, expected + count, mask.get()), "a mask differs from ITK's");
  return timing;
}

std::string speed_beside(const Timing &ours, const Timing &peer, const char *name) {
  return std::isnan(peer.median_ms)
             ? ""
             : format("%.1f times as fast as %s", peer.median_ms / ours.median_ms, name);
}

void threshold(hb_context *context, const hb_volume &scan, const hb_volume &mask) {
  hb_threshold_options options = hb_threshold_defaults();
  options.lower = lower;
  options.upper = upper;
  check(context, hb_threshold(context, &scan, &options, &mask));
}

double threshold_floor_ms(const Bench &run, hb_memory memory, const Scan &scan) {
  return run.floor_ms(memory, static_cast<double>(scan.bytes() + scan.voxels.size()));
}

Row resident_row(const Bench &run, hb_context *context, const std::string &work, const Scan &scan,
                 const uint8_t *expected) {
  const hb_memory memory = memory_of(context);
  const Buffer<int16_t> input(context, memory, scan.voxels);
  const Buffer<uint8_t> output(context, memory, std::vector<uint8_t>(scan.voxels.size(), 2));
  const Timing timing =
      run.time([&] { threshold(context, input.view(scan.grid), output.view(scan.grid)); });
  const std::vector<uint8_t> mask = output.read();
  require(std::equal(mask.begin(), mask.end(), expected), "a resident mask differs from ITK's");
  const double floor_ms = threshold_floor_ms(run, memory, scan);
  return {work, "Hauberk " + name_of(context) + ", resident", timing, floor_ms,
          format("%.0f %% of copy bandwidth", 100 * floor_ms / timing.median_ms)};
}

#if HAUBERK_CUDA
// The cost of a launch and its synchronisation, which every resident time includes.
void time_one_voxel(Bench &run) {
  const uint8_t inside = 1;
  Row row = resident_row(run, run.cuda(), "threshold, one voxel", Scan(1, 1, 1, lower), &inside);
  run.add({row.work, row.method, row.timing, NAN, "launch and synchronisation"});
}

// A plain copy that moves as many bytes, and pays that cost too.
void time_equal_copy(Bench &run) {
  const size_t bytes = (run.full().bytes() + run.full().voxels.size()) / 2;
  const Buffer<char> from(run.cuda(), HB_MEMORY_DEVICE, std::vector<char>(bytes, 'x'));
  const Buffer<char> to(run.cuda(), HB_MEMORY_DEVICE, bytes);
  const Timing timing = run.time([&] {
    check(run.cuda(),
          hb_copy(run.cuda(), to.data(), HB_MEMORY_DEVICE, from.data(), HB_MEMORY_DEVICE, bytes));
  });
  run.add({"threshold FULL", "cudaMemcpyAsync of as many bytes", timing,
           threshold_floor_ms(run, HB_MEMORY_DEVICE, run.full()), ""});
}

void sweep_block_sizes(Bench &run, int slices) {
  const std::string work = format("threshold 512x512x%d", slices);
  Scan scan(512, 512, slices);
  std::copy_n(run.full().voxels.begin(), scan.voxels.size(), scan.voxels.begin());
  const ItkMask::Pointer expected = itk_threshold(scan, lower, upper);
  const Buffer<int16_t> input(run.cuda(), HB_MEMORY_DEVICE, scan.voxels);
  const std::vector<uint8_t> unwritten(scan.voxels.size(), 2);
  Timing best;
  for (const int block_size : {192, 256, 384, 512, 768}) {
    const Buffer<uint8_t> output(run.cuda(), HB_MEMORY_DEVICE, unwritten);
    bool ran = true;
    const Timing timing = run.time([&] {
      ran &= threshold_voxel_by_voxel(input.data(), output.data(), hb_grid_voxels(&scan.grid),
                                      lower, upper, block_size);
    });
    const std::vector<uint8_t> mask = output.read();
    require(ran && std::equal(mask.begin(), mask.end(), expected->GetBufferPointer()),
            "the baseline's mask differs from ITK's");
    run.add({work, format("one thread per voxel, blocks of %d", block_size), timing,
             threshold_floor_ms(run, HB_MEMORY_DEVICE, scan), ""});
    best.median_ms = std::fmin(best.median_ms, timing.median_ms);
  }
  Row ours = resident_row(run, run.cuda(), work, scan, expected->GetBufferPointer());
  ours.note += "; " + speed_beside(ours.timing, best, "the best block size");
  run.add(ours);
}
#endif

void threshold_suite(Bench &run) {
  const std::string work = "threshold FULL";
  const Scan &scan = run.full();
  const double host_floor_ms = threshold_floor_ms(run, HB_MEMORY_HOST, scan);
  ItkMask::Pointer expected = itk_threshold(scan, lower, upper);
  Timing peer;
  if (run.cpu() != nullptr) {
    peer = time_peer(run, expected, [&] { return itk_threshold(scan, lower, upper); });
    run.add({work, "itk::BinaryThresholdImageFilter", peer, host_floor_ms, ""});
  }
  for (hb_context *context : run.contexts()) {
    const Timing timing =
        time_fresh(run, scan.grid, expected->GetBufferPointer(),
                   [&](const hb_volume &mask) { threshold(context, scan.view(), mask); });
    run.add({work, "Hauberk " + name_of(context) + ", host to host", timing, host_floor_ms,
             speed_beside(timing, peer, "ITK")});
    run.add(resident_row(run, context, work, scan, expected->GetBufferPointer()));
  }
#if HAUBERK_CUDA
  if (run.cuda() != nullptr) {
    time_equal_copy(run);
    time_one_voxel(run);
    sweep_block_sizes(run, 245);
    sweep_block_sizes(run, 35);
  }
#endif
}

Disc disc_of_3_mm(const hb_grid &grid) {
  const double radius_mm = 3;
  Disc disc;
  disc.SetRadius(Disc::RadiusType{{static_cast<size_t>(radius_mm / grid.spacing[0]),
                                   static_cast<size_t>(radius_mm / grid.spacing[1])}});
  for (unsigned i = 0; i < disc.Size(); ++i) {
    disc[i] = std::hypot(static_cast<double>(disc.GetOffset(i)[0]) * grid.spacing[0],
                         static_cast<double>(disc.GetOffset(i)[1]) * grid.spacing[1]) <= radius_mm;
  }
  return disc;
}

template <typename Filter> ItkSlice::Pointer filtered(const Filter &filter, const ItkSlice *slice) {
  filter->SetInput(slice);
  filter->SetForegroundValue(1);
  filter->SetNumberOfWorkUnits(1);
  filter->Update();
  return filter->GetOutput();
}

void itk_open(const ItkSlice *slice, const Disc &disc, uint8_t *opened) {
  auto erode = itk::BinaryErodeImageFilter<ItkSlice, ItkSlice, Disc>::New();
  auto dilate = itk::BinaryDilateImageFilter<ItkSlice, ItkSlice, Disc>::New();
  erode->SetKernel(disc);
  dilate->SetKernel(disc);
  const ItkSlice::Pointer result = filtered(dilate, filtered(erode, slice));
  std::copy_n(result->GetBufferPointer(), result->GetPixelContainer()->Size(), opened);
}

// Calls visit(z) for each slice, on the benchmark's threads.
void each_slice(const Bench &run, const hb_grid &grid, const std::function<void(int64_t)> &visit) {
  std::atomic<int64_t> next{0};
  std::vector<std::future<void>> workers(run.threads());
  for (auto &worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (int64_t z = next++; z < grid.size[2]; z = next++) {
        visit(z);
      }
    });
  }
  for (auto &worker : workers) {
    worker.get();
  }
}

// The recipe in ITK's filters. Its binary morphology uses one thread, so slices run side by side.
ItkMask::Pointer itk_body(const Bench &run, const Scan &scan) {
  const int64_t area = scan.grid.size[0] * scan.grid.size[1];
  const Disc disc = disc_of_3_mm(scan.grid);
  ItkMask::Pointer mask = itk_threshold(scan, static_cast<int16_t>(HB_SKIN_HU), INT16_MAX);
  uint8_t *body = mask->GetBufferPointer();
  const std::unique_ptr<uint8_t[]> core(new uint8_t[scan.voxels.size()]);
  each_slice(run, scan.grid, [&](int64_t z) {
    const auto dense = as_itk<2>(body + z * area, scan.grid);
    itk_open(dense, disc, core.get() + z * area);
    itk_open(filtered(itk::BinaryFillholeImageFilter<ItkSlice>::New(), dense), disc,
             body + z * area);
  });

  auto connect = itk::ConnectedComponentImageFilter<ItkMask, itk::Image<uint16_t, 3>>::New();
  connect->SetInput(as_itk<3>(body, scan.grid));
  connect->Update();
  const uint16_t *pieces = connect->GetOutput()->GetBufferPointer();
  std::vector<std::atomic<int64_t>> cores(connect->GetObjectCount() + 1);
  each_slice(run, scan.grid, [&](int64_t z) {
    std::vector<int64_t> in_slice(cores.size());
    for (int64_t voxel = z * area; voxel < (z + 1) * area; ++voxel) {
      in_slice[pieces[voxel]] += core[voxel];
    }
    for (size_t piece = 0; piece < cores.size(); ++piece) {
      cores[piece] += in_slice[piece];
    }
  });
  const int64_t best = *std::max_element(cores.begin(), cores.end());
  each_slice(run, scan.grid, [&](int64_t z) {
    for (int64_t voxel = z * area; voxel < (z + 1) * area; ++voxel) {
      body[voxel] = 100 * cores[pieces[voxel]] >= 2 * best;
    }
  });
  return mask;
}

void time_mask_tools(Bench &run, const Scan &scan, const uint8_t *body) {
  hb_context *context = run.cpu();
  const auto voxels = static_cast<double>(scan.voxels.size());
  const auto add = [&](const char *work, const Timing &timing, double bytes_a_voxel,
                       const std::string &note) {
    run.add(
        {work, "Hauberk CPU", timing, run.floor_ms(HB_MEMORY_HOST, bytes_a_voxel * voxels), note});
  };
  const hb_volume scan_view = scan.view();
  const hb_volume body_view{const_cast<uint8_t *>(body), HB_MEMORY_HOST, HB_UINT8, scan.grid};

  const support::Image<float> field(scan.grid);
  const hb_volume field_view = field.view();
  const Timing field_timing = run.time([&] {
    check(context,
          hb_mask_field(context, &scan_view, &body_view, HB_SKIN_HU, HUGE_VAL, &field_view));
  });
  require(std::equal(field.voxels.begin(), field.voxels.end(), body,
                     [](float value, uint8_t inside) { return (value >= 0) == (inside != 0); }),
          "the field's sign differs from the mask");
  add("mask field FULL", field_timing, 7, "");

  const ItkMask::Pointer dense = itk_threshold(scan, 200, INT16_MAX);
  Mask bones(scan.grid);
  const hb_volume bones_view = bones.view();
  const Timing drop_timing = run.time(
      [&] { check(context, hb_mask_drop_small(context, &bones_view, 2)); },
      [&] { std::copy_n(dense->GetBufferPointer(), bones.voxels.size(), bones.voxels.begin()); });
  require(std::equal(bones.voxels.begin(), bones.voxels.end(), dense->GetBufferPointer(),
                     std::less_equal<>()),
          "dropping pieces set a voxel");
  add("drop small pieces FULL", drop_timing, 1, "200 HU or more, under 2 mL");

  for (const auto &[work, mend] : {std::pair("close gaps FULL", &hb_mask_close),
                                   std::pair("thicken walls FULL", &hb_mask_thicken)}) {
    const Timing timing = run.time(
        [&, step = mend] { check(context, step(context, &bones_view, 3)); },
        [&] { std::copy_n(dense->GetBufferPointer(), bones.voxels.size(), bones.voxels.begin()); });
    require(std::equal(bones.voxels.begin(), bones.voxels.end(), dense->GetBufferPointer(),
                       std::greater_equal<>()),
            "mending cleared a voxel");
    add(work, timing, 1, "200 HU or more, 3 mm");
  }
}

void mask_suite(Bench &run) {
  hb_context *context = run.cpu();
  if (context == nullptr) {
    return;
  }
  const std::string work = "body mask FULL";
  const Scan &scan = run.full();
  const hb_volume scan_view = scan.view();
  const double floor_ms = threshold_floor_ms(run, HB_MEMORY_HOST, scan);
  ItkMask::Pointer expected;
  const Timing peer = time_peer(run, expected, [&] { return itk_body(run, scan); });
  run.add({work, "ITK's filters, slices side by side", peer, floor_ms, ""});
  const Timing timing =
      time_fresh(run, scan.grid, expected->GetBufferPointer(), [&](const hb_volume &mask) {
        check(context, hb_mask_body(context, &scan_view, &mask));
      });
  run.add({work, "Hauberk CPU, host to host", timing, floor_ms, speed_beside(timing, peer, "ITK")});
  time_mask_tools(run, scan, expected->GetBufferPointer());
}

const Suite threshold_registered("threshold", threshold_suite);
const Suite mask_registered("mask", mask_suite);

} // namespace
} // namespace bench
