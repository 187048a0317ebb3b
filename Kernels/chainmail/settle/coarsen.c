#define HB_MAP_GRAIN 4096

#include "chainmail/settle/coarsen.h"

HB_AGGREGATING_STEPS(HB_DEFINE_MAP)
HB_COARSENING_STEPS(HB_DEFINE_MAP)

hb_status hb_roomy_scratch(hb_context *context, hb_memory where, size_t bytes, void **block) {
  size_t roomy = 4096;
  while (roomy < bytes) {
    roomy += roomy / 4;
  }
  return hb_scratch(context, where, roomy, block);
}

#define OVER(count, name) HB_TRY(HB_MAP(context, where, name, count, work))

// Takes the step for the lattice's strips, or the one for a list.
#define OVER_NODES(name)                                                                           \
  HB_TRY(work->fine.network.spans == NULL                                                          \
             ? HB_MAP(context, where, name##_in_strips,                                            \
                      hb_strip_items(&work->fine.network.strips, where), work)                     \
             : HB_MAP(context, where, name, work->fine.network.count, work))

static hb_status find_aggregates(hb_context *context, hb_memory where, hb_coarsening *work) {
  const int32_t nodes = work->fine.network.count;
  OVER_NODES(hb_find_strongest);
  OVER_NODES(hb_find_joins);
  for (int round = 0; round < 2; ++round) { // with the first, enough to cross a block
    OVER_NODES(hb_spread_labels);
    int32_t *spread = work->next_label;
    work->next_label = work->label;
    work->label = spread;
  }
  work->number = work->next_label;
  HB_TRY(hb_fill(context, work->number, where, 0, (size_t)nodes * sizeof *work->number));
  OVER(nodes, hb_choose_label);
  return hb_scan(context, where, work->number, nodes, &work->coarse.count);
}

static hb_status link_aggregates(hb_context *context, hb_memory where, hb_coarsening *work) {
  hb_network_level *fine = &work->fine;
  hb_network *coarse = &work->coarse;
  HB_ROOMY(context, where, fine->first_member, coarse->count + 1);
  HB_ROOMY(context, where, fine->members, fine->network.count);
  HB_TRY(hb_fill(context, fine->first_member, where, 0, (size_t)coarse->count * sizeof(int32_t)));
  OVER(fine->network.count, hb_count_members);
  HB_TRY(hb_scan(context, where, fine->first_member, coarse->count, NULL));
  work->leaving = work->leader;
  OVER(fine->network.count, hb_list_members);

  int32_t edges = 0;
  work->first_edge = work->number;
  OVER(coarse->count, hb_order_members);
  HB_TRY(hb_scan(context, where, work->first_edge, coarse->count, &edges));
  HB_ROOMY(context, where, coarse->edges, edges);
  HB_ROOMY(context, where, coarse->spans, coarse->count);
  HB_ROOMY(context, where, coarse->places, coarse->count);
  HB_ROOMY(context, where, coarse->ground, coarse->count);
  HB_ROOMY(context, where, coarse->give, coarse->count);
  OVER(coarse->count, hb_link_aggregates);
  return HB_OK;
}

hb_status hb_coarsen(hb_context *context, hb_memory where, hb_network_level *level,
                     hb_network *coarse) {
  const int32_t nodes = level->network.count;
  hb_coarsening work = {.fine = *level};
  HB_ROOMY(context, where, work.fine.aggregate, nodes);
  HB_ROOMY(context, where, work.strongest, nodes);
  HB_ROOMY(context, where, work.leader, nodes);
  HB_ROOMY(context, where, work.inward, nodes);
  HB_ROOMY(context, where, work.joins, nodes);
  HB_ROOMY(context, where, work.label, nodes + 1);
  HB_ROOMY(context, where, work.next_label, nodes + 1);
  HB_TRY(find_aggregates(context, where, &work));
  if (work.coarse.count > 0) {
    HB_TRY(link_aggregates(context, where, &work));
  }
  void *const finished[] = {work.strongest, work.leader, work.inward,
                            work.joins,     work.label,  work.next_label};
  for (size_t i = 0; i < sizeof finished / sizeof *finished; ++i) {
    hb_release(context, finished[i]);
  }
  *level = work.fine;
  *coarse = work.coarse;
  return HB_OK;
}
