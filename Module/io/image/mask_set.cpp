#include "mask_set.h"

#include "itkHauberkContext.h"

#include <algorithm>

namespace io {

Image lay_segments(itk::HauberkContext &context, std::vector<Segment> segments,
                   std::vector<hb_region> &regions,
                   const std::function<hb_status(hb_context *, hb_layers *)> &lay) {
  regions.assign(segments.size(), {});
  for (size_t number = 0; number < segments.size(); ++number) {
    regions[number].value = segments[number].value = segments[number].label;
  }
  hb_layers layers{};
  itk::HauberkCall call(&context);
  call.Check(lay(call.Get(), &layers));
  Image image;
  image.storage.reset(layers.volume.data,
                      [owner = itk::HauberkContext::Pointer(&context)](void *data) {
                        hb_release(itk::HauberkCall(owner).Get(), data);
                      });
  image.volume = layers.volume;
  image.layers = static_cast<unsigned>(layers.count);
  for (size_t number = 0; number < segments.size(); ++number) {
    segments[number].layer = static_cast<unsigned>(regions[number].layer);
  }
  image.segments = std::move(segments);
  return image;
}

void list_largest_first(std::vector<Segment> &segments, const std::vector<hb_region> &regions) {
  std::map<int64_t, int64_t> voxels;
  for (const hb_region &region : regions) {
    voxels[region.value] = region.voxels;
  }
  std::stable_sort(segments.begin(), segments.end(), [&](const Segment &one, const Segment &other) {
    return voxels[one.label] > voxels[other.label];
  });
}

MaskSet::MaskSet(itk::HauberkContext &context, size_t most) : context_(context) {
  itk::HauberkCall call(&context_);
  hb_mask_set *made = nullptr;
  call.Check(hb_mask_set_create(call.Get(), static_cast<int>(most), &made));
  set_.reset(made);
}

void MaskSet::add(const hb_volume &mask) {
  itk::HauberkCall(&context_).Check(hb_mask_set_add(set_.get(), &mask));
}

Image MaskSet::join(std::vector<Segment> segments) {
  std::vector<hb_region> regions;
  Image image =
      lay_segments(context_, std::move(segments), regions, [&](hb_context *, hb_layers *layers) {
        return hb_mask_set_join(set_.get(), regions.data(), layers);
      });
  std::sort(image.segments.begin(), image.segments.end(),
            [](const Segment &one, const Segment &other) { return one.label < other.label; });
  if (image.layers > 1) {
    list_largest_first(image.segments, regions);
  }
  return image;
}

} // namespace io
