#include "chainmail/tiles.h"

#if HB_AVX2 || HB_NEON

#if HB_AVX2
#include "chainmail/lanes_avx2.h"
#else
#include "chainmail/lanes_neon.h"
#endif

#include "chainmail/relax_tile.h"
#include "chainmail/wave_tile.h"

HB_TARGET_SIMD static unsigned visit(const hb_chainmail *mail, const hb_wave_field *field,
                                     const hb_tile *tile) {
  const int rows = mail->table->rows;
  if (rows <= 8) {
    return hb_visit_tile(mail, field, tile, 8);
  }
  return rows <= 16 ? hb_visit_tile(mail, field, tile, 16) : hb_visit_tile(mail, field, tile, 256);
}

HB_LANES uint64_t relax_as(const hb_chainmail *mail, const hb_tile *first, uint64_t awake,
                           int colour, bool committed) {
  const int rows = mail->table->rows;
  if (rows <= 8) {
    return hb_relax_tiles(mail, first, awake, colour, 8, committed);
  }
  return rows <= 16 ? hb_relax_tiles(mail, first, awake, colour, 16, committed)
                    : hb_relax_tiles(mail, first, awake, colour, 256, committed);
}

HB_TARGET_SIMD static uint64_t relax(const hb_chainmail *mail, const hb_tile *first, uint64_t awake,
                                     int colour) {
  return relax_as(mail, first, awake, colour, false);
}

HB_TARGET_SIMD static uint64_t relax_committed(const hb_chainmail *mail, const hb_tile *first,
                                               uint64_t awake, int colour) {
  return relax_as(mail, first, awake, colour, true);
}

const hb_tile_kernels hb_tiles_simd = {visit, {relax, relax_committed}};

#endif
