// The input file of CalculiX and Abaqus. A swelling is a thermal expansion, from 0 to 1 degree.
#include "decks/deck.h"
#include "math/elementary.h"
#include "math/vector.h"

#include <math.h>

// Above this ratio of bulk to shear modulus, a Poisson's ratio of 0.4, CalculiX's C3D8 locks.
#define LOCKING_RATIO 4.7

// Each tether has a node of its own, which follows its point, and three elements.
static int follower_of(const hb_deck *deck, int64_t place) {
  return (int)(deck->node_count + place) + 1;
}

static void write_node(hb_text *text, int number, const double point[3]) {
  hb_print(text, "%d,", number);
  hb_print_reals(text, point, 3, "\n");
}

static void write_sets(hb_text *text, const char *keyword, const hb_deck_sets *sets) {
  for (const hb_deck_set *set = sets->sets; set < sets->sets + sets->count; ++set) {
    hb_print(text, "*%s, %s=%s\n", keyword, keyword, set->name);
    hb_print_set(text, sets, set);
  }
}

static void write_mesh(const hb_deck *deck, hb_text *text) {
  hb_print(text, "*NODE, NSET=ALL_NODES\n");
  for (int64_t node = 0; node < deck->node_count; ++node) {
    write_node(text, (int)node + 1, deck->points + 3 * node);
  }
  for (int64_t place = 0; place < hb_listed_count(&deck->springs); ++place) {
    write_node(text, follower_of(deck, place),
               deck->points + 3 * hb_listed_tether(deck, place)->anchor);
  }
  for (int64_t i = 0; i < deck->tissues.count; ++i) {
    const hb_deck_set *set = &deck->tissues.sets[i];
    const bool locks = deck->materials[i].bulk > LOCKING_RATIO * deck->materials[i].shear;
    hb_print(text, "*ELEMENT, TYPE=%s, ELSET=%s\n", locks ? "C3D8I" : "C3D8", set->name);
    for (int64_t cell = set->first; cell < set->end; ++cell) {
      hb_print(text, "%d,", (int)cell + 1);
      hb_print_cell(text, deck, cell);
      hb_print(text, "\n");
    }
  }
  hb_print(text, "*ELSET, ELSET=ALL_TISSUE, GENERATE\n1,%d\n", (int)deck->cell_count);
  write_sets(text, "ELSET", &deck->labels);
  write_sets(text, "NSET", &deck->held);
}

// Gives whether any swells.
static bool write_materials(const hb_deck *deck, hb_text *text) {
  bool swells = false;
  for (int64_t i = 0; i < deck->tissues.count; ++i) {
    const hb_deck_material *material = &deck->materials[i];
    const char *name = deck->tissues.sets[i].name;
    hb_print(text, "*MATERIAL, NAME=%s\n*HYPERELASTIC, NEO HOOKE\n", name);
    hb_print_real(text, material->shear / 2, ",");
    hb_print_real(text, 2 / material->bulk, "\n*DENSITY\n");
    hb_print_real(text, material->density, "\n");
    if (material->swelling != 1) {
      hb_print(text, "*EXPANSION\n");
      hb_print_real(text, hb_cbrt(material->swelling) - 1, "\n");
      swells = true;
    }
    hb_print(text, "*SOLID SECTION, ELSET=%s, MATERIAL=%s\n", name, name);
  }
  return swells;
}

static void write_term(hb_text *text, int node, int axis, double factor) {
  hb_print(text, "%d,%d,", node, axis + 1);
  hb_print_real(text, factor, "\n");
}

static void write_slides(const hb_deck *deck, hb_text *text) {
  for (const hb_deck_slide *slide = deck->slides; slide < deck->slides + deck->slide_count;
       ++slide) {
    const int node = (int)slide->node + 1;
    const int terms =
        (slide->factors[0] != 0) + (slide->factors[1] != 0) + (slide->factors[2] != 0);
    if (terms == 0) {
      hb_print(text, "*BOUNDARY\n%d,%d\n", node, slide->axis + 1);
      continue;
    }
    hb_print(text, "*EQUATION\n%d\n", terms + 1);
    write_term(text, node, slide->axis, -1);
    for (int axis = 0; axis < 3; ++axis) {
      if (slide->factors[axis] != 0) {
        write_term(text, node, axis, slide->factors[axis]);
      }
    }
  }
}

static void write_springs(const hb_deck *deck, const hb_deck_set *set, int axis, hb_text *text) {
  hb_print(text, "*ELEMENT, TYPE=SPRING2, ELSET=%s_%c\n", set->name, 'X' + axis);
  for (int64_t place = set->first; place < set->end; ++place) {
    hb_print(text, "%d,%d,%d\n", (int)(deck->cell_count + 3 * place) + axis + 1,
             follower_of(deck, place), (int)hb_listed_tether(deck, place)->anchor + 1);
  }
  hb_print(text, "*SPRING, ELSET=%s_%c\n%d,%d\n", set->name, 'X' + axis, axis + 1, axis + 1);
  const double stiffness = hb_listed_tether(deck, set->first)->stiffness;
  hb_print_real(text, stiffness * (1 + 1e-7),
                "\n"); // CalculiX knows this line by its decimal point
  for (int64_t place = set->first; place < set->end; ++place) {
    const hb_deck_tether *tether = hb_listed_tether(deck, place);
    hb_print(text, "*EQUATION\n9\n");
    write_term(text, follower_of(deck, place), axis, -1);
    for (int corner = 0; corner < 8; ++corner) {
      write_term(text, deck->cells[8 * tether->cell + corner] + 1, axis, tether->weights[corner]);
    }
  }
}

static void write_motions(const hb_deck *deck, const hb_deck_set *set, int stage, hb_text *text) {
  if (!hb_set_moves(deck, set)) {
    hb_print(text, "*BOUNDARY\n%s,1,3\n", set->name);
    return;
  }
  hb_print(text, "*BOUNDARY\n");
  for (int64_t place = set->first; place < set->end; ++place) {
    for (int axis = 0; axis < 3; ++axis) {
      hb_print(text, "%d,%d,%d,", (int)deck->held.list[place].item + 1, axis + 1, axis + 1);
      hb_print_real(text, hb_motion_at(deck, stage, place)[axis], "\n");
    }
  }
}

static void write_stage(const hb_deck *deck, int stage, bool swells, hb_text *text) {
  const hb_deck_set *const end = deck->held.sets + deck->held.count;
  const double share = (stage + 1.0) / deck->stage_count;
  const double weight = hb_length_d(deck->gravity);
  hb_print(text, "*STEP, NLGEOM, INC=1000\n*STATIC\n0.25,1.,1e-5,1.\n");
  for (const hb_deck_set *set = deck->held.sets; set < end; ++set) {
    write_motions(deck, set, stage, text);
  }
  if (weight > 0) {
    const double load[4] = {share * weight, deck->gravity[0] / weight, deck->gravity[1] / weight,
                            deck->gravity[2] / weight};
    hb_print(text, "*DLOAD\nALL_TISSUE,GRAV,");
    hb_print_reals(text, load, 4, "\n");
  }
  if (swells) {
    hb_print(text, "*TEMPERATURE\nALL_NODES,");
    hb_print_real(text, share, "\n");
  }
  hb_print(text, "*NODE FILE\nU\n*EL FILE\nS\n");
  for (const hb_deck_set *set = deck->held.sets; set < end; ++set) {
    hb_print(text, "*NODE PRINT, NSET=%s, TOTALS=YES\nRF\n", set->name);
  }
  hb_print(text, "*END STEP\n");
}

void hb_write_inp(const hb_deck *deck, hb_text *text) {
  hb_print(text, "*HEADING\nHauberk's elastic model, in mm (LPS), N, MPa and tonnes\n");
  write_mesh(deck, text);
  const bool swells = write_materials(deck, text);
  write_slides(deck, text);
  for (int64_t i = 0; i < 3 * deck->springs.count; ++i) {
    write_springs(deck, &deck->springs.sets[i / 3], (int)(i % 3), text);
  }
  if (swells) {
    hb_print(text, "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nALL_NODES,0.\n");
  }
  for (int stage = 0; stage < deck->stage_count; ++stage) {
    write_stage(deck, stage, swells, text);
  }
}
