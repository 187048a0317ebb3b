#include "chainmail/lanes_portable.h"

#include "chainmail/relax_tile.h"
#include "chainmail/wave_tile.h"

static unsigned visit(const hb_body *body, const hb_field *field, const hb_tile *tile) {
  return hb_visit_tile(body, field, tile, 256);
}

static bool relax(const hb_body *body, const hb_tile *tile, int colour) {
  return hb_relax_tile(body, tile, colour, 256);
}

const hb_tile_kernels hb_tiles_portable = {visit, relax};
