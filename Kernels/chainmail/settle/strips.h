// The part of a lattice that settling works on: its strips, or rows of a tile, that have springs.
//
// They are stored side by side, so that time and memory follow the tissue rather than its box. A
// step treats a strip's nodes alike and without branches, so that the CPU takes them as one vector.
// The first and last strips are empty, and the first stands in for any neighbour that is left out.
#ifndef HAUBERK_CHAINMAIL_SETTLE_STRIPS_H
#define HAUBERK_CHAINMAIL_SETTLE_STRIPS_H

#include "runtime/fold.h"
#include "tissue/lattice.h"

typedef struct hb_strip {
  int32_t beside[6]; // the neighbour of its first node, through each face
  int32_t index;     // of that node in the lattice
  int32_t odd;       // a bit for each axis along which that node's place is odd
} hb_strip;

typedef struct hb_strips {
  int32_t nodes;
  int32_t stride[3]; // the lattice's
  hb_strip *list;
  int32_t *elements; // each node's, with only the links that are springs
} hb_strips;

// Finds them, in scratch.
HB_EXTERN hb_status hb_find_strips(hb_context *context, hb_memory where, const hb_lattice *lattice,
                                   hb_strips *strips);

// Numbers are as wide as addresses, or the compiler could not tell that a strip's are consecutive.
typedef struct hb_node {
  int64_t number;
  int64_t lane;
  const hb_strip *strip;
} hb_node;

HB_SHARED hb_node hb_node_in(const hb_strips *strips, int64_t strip, int64_t lane) {
  const hb_node node = {strip * HB_TILE + lane, lane, &strips->list[strip]};
  return node;
}

HB_SHARED hb_node hb_node_numbered(const hb_strips *strips, int64_t number) {
  return hb_node_in(strips, (int64_t)((uint64_t)number / HB_TILE), number & (HB_TILE - 1));
}

HB_SHARED int64_t hb_beside(hb_node node, int face) { return node.strip->beside[face] + node.lane; }

// Where a node is in the lattice.
HB_SHARED int64_t hb_index_of(hb_node node) { return node.strip->index + node.lane; }

// The items of a map over the nodes: strips on the CPU, and nodes on a card.
static inline int64_t hb_strip_items(const hb_strips *strips, hb_memory where) {
  return where == HB_MEMORY_DEVICE ? strips->nodes : strips->nodes / HB_TILE;
}

// Each is the body of such a map or fold. `work` is an expression in the hb_node `node`, and must
// write nothing that another node reads.
#ifdef __CUDACC__

#define HB_MAP_NODES(node, strips, item, work)                                                     \
  const hb_node node = hb_node_numbered(strips, item);                                             \
  work
#define HB_FOLD_NODES(node, strips, item, work) HB_MAP_NODES(node, strips, item, return work)

#else

#if defined(__GNUC__) && !defined(__clang__)
#define HB_APART _Pragma("GCC ivdep")
#else
#define HB_APART
#endif

#define HB_MAP_NODES(node, strips, item, work)                                                     \
  const hb_strip strip_ = (strips)->list[item];                                                    \
  HB_APART HB_AS_VECTORS for (int64_t lane_ = 0; lane_ < HB_TILE; ++lane_) {                       \
    const hb_node node = {(item) * HB_TILE + lane_, lane_, &strip_};                               \
    work;                                                                                          \
  }                                                                                                \
  (void)0

typedef struct hb_tallies {
  double sum[HB_TILE];
  double most[HB_TILE];
} hb_tallies;

HB_SHARED void hb_set_tally(hb_tallies *tallies, int64_t lane, hb_tally tally) {
  tallies->sum[lane] = tally.sum;
  tallies->most[lane] = tally.most;
}

HB_SHARED hb_tally hb_join_lanes(hb_tallies *tallies) {
  HB_UNROLL
  for (int half = HB_TILE / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) {
      tallies->sum[lane] += tallies->sum[lane + half];
      tallies->most[lane] = HB_MAX(tallies->most[lane], tallies->most[lane + half]);
    }
  }
  return hb_tally_of(tallies->sum[0], tallies->most[0]);
}

#define HB_FOLD_NODES(node, strips, item, work)                                                    \
  hb_tallies tallies_;                                                                             \
  HB_MAP_NODES(node, strips, item, hb_set_tally(&tallies_, (node).lane, work));                    \
  return hb_join_lanes(&tallies_)

#endif

HB_SHARED bool hb_is_free(unsigned element) {
  return ((element & HB_LINK_BITS) != 0) & ((element & (HB_FIXED | HB_HELD)) == 0);
}

// The steps that find the strips.
typedef struct hb_stripping {
  hb_lattice lattice;
  int32_t
      *before; // for each strip of the lattice: whether it is kept, and then how many are before
  hb_strips strips;
} hb_stripping;

// An element without those of its links that have no end that can move.
HB_SHARED unsigned hb_sprung_element(const hb_lattice *lattice, int64_t index) {
  unsigned element = lattice->elements[index];
  if ((element & (HB_FIXED | HB_HELD)) != 0) {
    for (int face = 0; face < 6; ++face) {
      const unsigned link = HB_LINK_DOWN(0) << face;
      const int64_t other = index + lattice->stride[face / 2] * (face % 2 == 0 ? -1 : 1);
      element &= (element & link) != 0 && hb_is_free(lattice->elements[other]) ? ~0U : ~link;
    }
  }
  return element;
}

typedef hb_stripping hb_choose_strip_step;
HB_SHARED void hb_choose_strip(const hb_stripping *work, int64_t strip) {
  unsigned any = 0;
  for (int lane = 0; lane < HB_TILE && (any & HB_LINK_BITS) == 0; ++lane) {
    any |= hb_sprung_element(&work->lattice, strip * HB_TILE + lane);
  }
  work->before[strip] = (any & HB_LINK_BITS) != 0;
}

// The first node of a strip of the lattice, or 0 for one that is left out or does not exist.
HB_SHARED int32_t hb_first_node(const hb_stripping *work, int64_t strip) {
  const bool is_kept = strip >= 0 && strip < work->lattice.count / HB_TILE &&
                       work->before[strip + 1] > work->before[strip];
  return is_kept ? (work->before[strip] + 1) * HB_TILE : 0;
}

typedef hb_stripping hb_describe_strip_step;
HB_SHARED void hb_describe_strip(const hb_stripping *work, int64_t strip) {
  const hb_lattice *lattice = &work->lattice;
  const int32_t first = hb_first_node(work, strip);
  if (first == 0) {
    return;
  }
  const int32_t index = (int32_t)strip * HB_TILE;
  hb_strip made = {{first - 1, first + 1}, index, 0};
  for (int axis = 1; axis < 3; ++axis) {
    made.beside[2 * axis] = hb_first_node(work, strip - lattice->stride[axis] / HB_TILE);
    made.beside[2 * axis + 1] = hb_first_node(work, strip + lattice->stride[axis] / HB_TILE);
    made.odd |= (index / work->strips.stride[axis] & 1) << axis;
  }
  work->strips.list[first / HB_TILE] = made;
  for (int lane = 0; lane < HB_TILE; ++lane) {
    work->strips.elements[first + lane] = (int32_t)hb_sprung_element(lattice, index + lane);
  }
}

#define HB_STRIPPING_MAPS(X) X(hb_choose_strip) X(hb_describe_strip)
HB_STRIPPING_MAPS(HB_DECLARE_MAP)

#endif
