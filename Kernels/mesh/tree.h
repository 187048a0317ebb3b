// A tree of boxes over the fans (fans.h), which tells whether a few triangles clash with any other.
//
// It holds the models that were found crossed. A leaf has the box of the triangles that a free
// point owns, or of one that no fan holds. Boxes only grow, so the tree is built anew when much has
// changed.
#ifndef HAUBERK_MESH_TREE_H
#define HAUBERK_MESH_TREE_H

#include "mesh/patch.h"

// Builds the tree, if there is none or it has become loose. The mesh has been stored.
HB_EXTERN hb_status hb_renew_tree(hb_context *context, hb_fans *fans);

// Takes in a point's new place and fan. One that has come back shares the leaf of its `host`.
HB_EXTERN void hb_tree_follow(const hb_fans *fans, int32_t point, int32_t host);

// Gives the point of greatest age of a clash, or -1 for none. A clash among the input's points does
// not count, unless the patch is a `proposal`.
HB_EXTERN int32_t hb_find_clash(const hb_fans *fans, const hb_patch *patch, bool proposal);

#endif
