// Work that looks at only a part of the lattice must miss nothing, and read nothing beyond it.
#include "Support/coils.h"
#include "Support/with_body.h"

using namespace support;

namespace {

class Locality : public WithBody {
protected:
  // Every link shows in how tissue follows a long pull.
  void expect_the_models_links(int64_t element) {
    const Field before = field();
    Grip grip = model.grip(model.point(element), 0);
    grip.by = {30, -20, 25};
    const int handle = hold_at(model.point(element));
    pull({move_of(handle, model.physical(grip.by))});
    ok(hb_body_release(body.get(), handle));
    EXPECT_LT(distance(field(), model.pulled(before, {grip}, 1)), 1e-3);
  }

  Vector present_place(int64_t element) {
    Vector place = model.point(element);
    const Vector moved = model.physical(field()[element]);
    std::transform(place.begin(), place.end(), moved.begin(), place.begin(), std::plus<>());
    return place;
  }

  // Leaves idle blocks of every size in the context, with no zero in them.
  void soil_the_pool(size_t most) {
    std::vector<void *> blocks;
    for (size_t bytes = most; bytes > 1000; bytes = bytes * 9 / 10) {
      ok(hb_allocate(context(), HB_MEMORY_HOST, bytes, &blocks.emplace_back()));
      std::fill_n(static_cast<uint8_t *>(blocks.back()), bytes, 1);
    }
    for (void *block : blocks) {
      hb_release(context(), block);
    }
  }
};

} // namespace

HAUBERK_ON_EACH_PATH(Locality);

TEST_P(Locality, SmallCutsAndPicksFindTissueThatHasGoneFar) {
  for (const unsigned seed : {3U, 6U, 9U, 12U}) { // nothing is fixed
    make(random_tissue(seed, 5));
    std::mt19937 random(seed);
    for (int round = 0; round < 6; ++round) {
      const int64_t element = random_movable(model, random);
      const bool deformed = round % 3 != 0;
      Vector centre = deformed ? present_place(element) : model.point(element);
      if (deformed) {
        Vector found{};
        ok(hb_body_locate(body.get(), centre.data(), found.data()));
        EXPECT_LT(distance({found}, {model.point(element)}), 1e-6) << seed << ' ' << round;
      }
      centre[0] += 0.123;
      const Vector normal = random_move(random, 1);
      hb_cut cut = cut_at(centre, normal, 2.345);
      cut.deformed = deformed;
      model.cut(deformed ? field() : Field(model.count()), centre, normal, cut.radius);
      ok(hb_body_cut(body.get(), &cut));
      expect_the_models_links(random_movable(model, random));
      if (round == 3) {
        ok(hb_body_settle(body.get()));
      }
    }
    ok(hb_body_reset(body.get()));
    model.severed.clear();
    expect_the_models_links(random_movable(model, random));
  }
}

TEST_P(Locality, SweepsGoOnWhereACutHasFreedStillTissue) {
  TissueModel rod{Image<uint8_t>(40, 1, 1, 1), {{0.2, 0.2, 0.2}, {0.2, 0.2, 0.2, 1, true}}};
  rod.image.voxels.back() = 2;
  make(rod);
  pull({move_of(hold_at({0, 0, 0}), {-100, 0, 0})}); // taut from end to end
  ok(hb_body_relax(body.get(), 4));
  const hb_cut cut = cut_at({35.5, 0, 0}, {1, 0, 0}, 1);
  ok(hb_body_cut(body.get(), &cut));
  ok(hb_body_relax(body.get(), 100));
  EXPECT_NEAR(field()[36][0], 0, 1e-3);
}

TEST_P(Locality, ASmallMaskPartsOnlyWhatIsUnderIt) {
  for (const double element_size : {0.0, 2.0}) {
    const Image<uint8_t> block(20, 20, 80, 1);
    hb_body_options options = hb_body_defaults();
    options.element_size = element_size;
    const TissueModel tissue{block, {{0.3, 0.3, 0.3}}};
    body = make_body(context(), block.view(), tissue.materials_file(), options);
    Image<uint8_t> mask(4, 4, 4, 1);
    const auto mask_at = [&](double z) {
      soil_the_pool(200000);
      mask.grid.origin[0] = mask.grid.origin[1] = 8;
      mask.grid.origin[2] = z;
      return mask.view();
    };
    hb_volume view = mask_at(60);
    ok(hb_body_carve(body.get(), &view));
    const int64_t per_element = element_size == 0 ? 1 : 8;
    EXPECT_EQ(hb_body_tissue_count(body.get()) * per_element, 20 * 20 * 80 - 64);

    const int64_t label = 1;
    view = mask_at(30);
    ok(hb_body_detach(body.get(), &view, &label, 1));
    hb_handle handle = hb_handle_defaults();
    view = mask_at(30);
    handle.mask = &view;
    int number = 0;
    ok(hb_body_hold(body.get(), &handle, &number));
    pull({move_of(number, {0, 0, 10})});
    const std::vector<float> moved = displacement(context(), body.get());
    EXPECT_EQ(std::count(moved.begin(), moved.end(), 10.0F) * per_element, 64);
    EXPECT_EQ(std::count(moved.begin(), moved.end(), 0.0F) + 64 / per_element, moved.size());
  }
}

TEST_P(Locality, ALongStrandSettlesEvenly) {
  for (const int side : {16, 48}) {
    const Coil coil = winding_tube(side, 1);
    make(coil.model);
    hold_at(coil.path.front());
    pull({move_of(hold_at(coil.path.back()), {0, 0, 5})});
    ok(hb_body_settle(body.get()));
    Field expected(model.count());
    for (size_t i = 0; i < coil.path.size(); ++i) {
      const Vector &at = coil.path[i];
      expected[static_cast<size_t>(at[0] + side * (at[1] + side * at[2]))][2] =
          5.0 * static_cast<double>(i) / static_cast<double>(coil.path.size() - 1);
    }
    EXPECT_LT(distance(field(), expected), 0.05);
  }
}
