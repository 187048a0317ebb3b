#include "chainmail/lanes_portable.h"

#include "chainmail/relax_tile.h"
#include "chainmail/wave_tile.h"

static unsigned visit(const hb_body *body, const hb_field *field, const hb_tile *tile) {
  return hb_visit_tile(body, field, tile, 256);
}

static uint64_t relax(const hb_body *body, const hb_tile *first, uint64_t awake, int colour) {
  return hb_relax_tiles(body, first, awake, colour, 256);
}

const hb_tile_kernels hb_tiles_portable = {visit, relax};
