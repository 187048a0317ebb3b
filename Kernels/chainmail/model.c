// Makes ChainMail's state, and keeps it in step with its body.
#include "chainmail/steps.h"
#include "materials/materials.h"

#include <math.h>
#include <string.h>

HB_CHAINMAIL_STEPS(HB_DEFINE_MAP)
HB_DEFINE_FOLD(hb_rank_stop)

// While compress + 2 * shear is below 1, a cell's edges cannot turn it inside out, however far they
// stretch. Over all commits, the two may grow in proportion until they come to this.
#define SOUND_TOTAL 0.95

static void find_fractions(const hb_material *material, bool totals, double fractions[3]) {
  const double own = material->compress + 2 * material->shear;
  const double growth = totals && own > 0 ? fmax(SOUND_TOTAL / own, 1) : 1;
  fractions[HB_STRETCH] = totals ? HUGE_VAL : material->stretch;
  fractions[HB_COMPRESS] = growth * material->compress;
  fractions[HB_SHEAR] = growth * material->shear;
}

static void fill_table(const hb_body *body, bool totals, hb_link_table *table) {
  const hb_materials *materials = body->materials;
  const double *spacing = body->grid.spacing;
  const double least_spacing = body->lattice.unit * HB_UNITS_PER_SPACING;
  memset(table, 0, sizeof *table);
  table->rows = materials->count + 1;
  for (int number = 0; number < 256; ++number) {
    const bool listed = number >= 1 && number <= materials->count;
    table->compliance[number] = listed ? (float)(1 / materials->list[number - 1].modulus_kpa) : 1;
  }
  for (int axis = 0; axis < 3; ++axis) {
    table->shape[axis] = (float)(spacing[(axis + 1) % 3] * spacing[(axis + 2) % 3] /
                                 (spacing[axis] * least_spacing));
    for (int number = 1; number <= materials->count; ++number) {
      double fractions[3];
      find_fractions(&materials->list[number - 1], totals, fractions);
      for (int bound = 0; bound < 3; ++bound) {
        // Rounded down, so that the true bound holds; but a whole number stays whole.
        const double units = floor(fractions[bound] * spacing[axis] / body->lattice.unit + 1e-6);
        table->bound[axis][bound][number] = (int32_t)fmin(units, 2 * HB_MOST_SLACK - 1);
      }
    }
  }
}

#define ARRAYS 8

static void list_arrays(hb_chainmail *mail, hb_array arrays[ARRAYS]) {
  const int64_t tiles = hb_tile_count(&mail->model.body->lattice);
  const hb_array all[ARRAYS] = {HB_ARRAY(mail->table, 1),
                                HB_ARRAY(mail->totals, 1),
                                HB_ARRAY(mail->stirred[0], tiles),
                                HB_ARRAY(mail->stirred[1], tiles),
                                HB_ARRAY(mail->queue.items[0], tiles * HB_WAVE_FIELDS),
                                HB_ARRAY(mail->queue.items[1], tiles * HB_WAVE_FIELDS),
                                HB_ARRAY(mail->queue.queued, tiles * HB_WAVE_FIELDS),
                                HB_ARRAY(mail->queue.counts, 3)};
  memcpy(arrays, all, sizeof all);
}

static hb_status create(hb_model *model) {
  hb_chainmail *mail = (hb_chainmail *)model;
  const hb_body *body = model->body;
  hb_array arrays[ARRAYS];
  list_arrays(mail, arrays);
  for (int i = 0; i < ARRAYS; ++i) {
    HB_TRY(hb_allocate(body->context, body->memory, arrays[i].bytes, arrays[i].block));
    HB_TRY(hb_fill(body->context, *arrays[i].block, body->memory, 0, arrays[i].bytes));
  }
  hb_link_table table;
  fill_table(body, false, &table);
  HB_TRY(hb_copy(body->context, mail->table, body->memory, &table, HB_MEMORY_HOST, sizeof table));
  fill_table(body, true, &table);
  return hb_copy(body->context, mail->totals, body->memory, &table, HB_MEMORY_HOST, sizeof table);
}

// The handle's next drag finds its envelopes again.
static void drop_grip(hb_chainmail *mail, int handle) {
  for (int f = 0; f < HB_WAVE_FIELDS; ++f) {
    hb_release(mail->model.body->context, mail->grips[handle].envelopes[f]);
  }
  mail->grips[handle] = (hb_grip){0};
}

static size_t pack(hb_model *model, hb_array *arrays) {
  for (int handle = 0; handle < HB_MAX_HANDLES; ++handle) {
    drop_grip((hb_chainmail *)model, handle);
  }
  list_arrays((hb_chainmail *)model, arrays);
  return ARRAYS;
}

static void destroy(hb_model *model) {
  hb_array arrays[ARRAYS];
  const size_t count = pack(model, arrays);
  for (size_t i = 0; i < count; ++i) {
    hb_release(model->body->context, *arrays[i].block);
  }
}

hb_status hb_stir_everything(hb_chainmail *mail) {
  const hb_body *body = mail->model.body;
  return hb_fill(body->context, mail->stirred[0], body->memory, HB_STIRRED,
                 (size_t)hb_tile_count(&body->lattice));
}

static hb_status stir_operated(hb_chainmail *mail) {
  const hb_body *body = mail->model.body;
  hb_stir_box_step step = {.all = hb_box_of(body->lattice.tiles), .stirred = mail->stirred[0]};
  for (int axis = 0; axis < 3; ++axis) {
    step.tiles.from[axis] = body->operated.from[axis] / HB_TILE;
    step.tiles.to[axis] = (int)hb_divide_up(body->operated.to[axis], HB_TILE);
  }
  return HB_MAP(body->context, body->memory, hb_stir_box, hb_box_voxels(&step.tiles), &step);
}

static hb_status follow(hb_model *model, hb_change change, int handle) {
  hb_chainmail *mail = (hb_chainmail *)model;
  const hb_body *body = model->body;
  if (change == HB_HANDLE_DROPPED) {
    if (handle < HB_MAX_HANDLES) {
      mail->restart.has_goal[handle] = false;
    }
    drop_grip(mail, handle);
    hb_stir_piece_step step = {body->lattice, mail->stirred[0], body->pieces[handle].indices};
    return HB_MAP(body->context, body->memory, hb_stir_piece, body->pieces[handle].count, &step);
  }
  for (hb_grip *grip = mail->grips; grip < mail->grips + HB_MAX_HANDLES; ++grip) {
    grip->measured = false;
    grip->found &= change == HB_HANDLE_HELD;
  }
  return change == HB_LINKS_CHANGED ? stir_operated(mail) : HB_OK;
}

static hb_status take_over(hb_model *model) {
  hb_chainmail *mail = (hb_chainmail *)model;
  model->body->farthest = HB_UNMEASURED;
  HB_TRY(hb_return_to_rest(model->body, &mail->restart));
  return hb_stir_everything(mail);
}

static const hb_model_kind kind = {.size = sizeof(hb_chainmail),
                                   .create = create,
                                   .destroy = destroy,
                                   .take_over = take_over,
                                   .follow = follow,
                                   .pack = pack};

bool hb_another_model_leads(const hb_body *body) {
  return body->leader != NULL && body->leader->kind != &kind;
}

hb_status hb_use_chainmail(hb_body *body, hb_chainmail **mail) {
  if (body->rest_maker != NULL && body->rest_maker->kind != &kind) {
    return HB_FAIL(body->context, HB_ERROR_ARGUMENT,
                   "ChainMail cannot go on from a shape that was committed under the elastic "
                   "model; go on with that model, or reset the body");
  }
  hb_model *model = NULL;
  HB_TRY(hb_use_model(body, &kind, &model));
  *mail = (hb_chainmail *)model;
  if (body->lattice.rest[0] != NULL) { // else no element goes further than a handle takes it
    body->farthest = HB_UNMEASURED;
  }
  return (*mail)->restart.is_due ? hb_pull_again(body, &(*mail)->restart) : HB_OK;
}
