// Blending a run of pixels on the CPU.
#ifndef HAUBERK_VIEWS_BLEND_CPU_H
#define HAUBERK_VIEWS_BLEND_CPU_H

#include "views/blender.h"

HB_EXTERN void hb_blender_start(const hb_context *context, hb_blender *blender);

// Gives hb_blend() of each recipe.
HB_EXTERN void hb_blend_run(const hb_blender *blender, const hb_synthesis *work,
                            const hb_recipes *recipes, int count, hb_key *colours);

#endif
