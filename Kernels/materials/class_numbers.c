// TotalSegmentator's folder of masks gets the numbers that its one label image has, so that a label
// means the same in both, and for every patient.
#include "hauberk/labels.h"

#include <string.h>

// The classes of its task `total`, version 2, from label 1.
// clang-format off
static const char *const classes[] = {
    "spleen", "kidney_right", "kidney_left", "gallbladder", "liver", "stomach", "pancreas",
    "adrenal_gland_right", "adrenal_gland_left", "lung_upper_lobe_left", "lung_lower_lobe_left",
    "lung_upper_lobe_right", "lung_middle_lobe_right", "lung_lower_lobe_right", "esophagus",
    "trachea", "thyroid_gland", "small_bowel", "duodenum", "colon", "urinary_bladder", "prostate",
    "kidney_cyst_left", "kidney_cyst_right", "sacrum", "vertebrae_S1", "vertebrae_L5",
    "vertebrae_L4", "vertebrae_L3", "vertebrae_L2", "vertebrae_L1", "vertebrae_T12",
    "vertebrae_T11", "vertebrae_T10", "vertebrae_T9", "vertebrae_T8", "vertebrae_T7",
    "vertebrae_T6", "vertebrae_T5", "vertebrae_T4", "vertebrae_T3", "vertebrae_T2", "vertebrae_T1",
    "vertebrae_C7", "vertebrae_C6", "vertebrae_C5", "vertebrae_C4", "vertebrae_C3", "vertebrae_C2",
    "vertebrae_C1", "heart", "aorta", "pulmonary_vein", "brachiocephalic_trunk",
    "subclavian_artery_right", "subclavian_artery_left", "common_carotid_artery_right",
    "common_carotid_artery_left", "brachiocephalic_vein_left", "brachiocephalic_vein_right",
    "atrial_appendage_left", "superior_vena_cava", "inferior_vena_cava",
    "portal_vein_and_splenic_vein", "iliac_artery_left", "iliac_artery_right", "iliac_vena_left",
    "iliac_vena_right", "humerus_left", "humerus_right", "scapula_left", "scapula_right",
    "clavicula_left", "clavicula_right", "femur_left", "femur_right", "hip_left", "hip_right",
    "spinal_cord", "gluteus_maximus_left", "gluteus_maximus_right", "gluteus_medius_left",
    "gluteus_medius_right", "gluteus_minimus_left", "gluteus_minimus_right", "autochthon_left",
    "autochthon_right", "iliopsoas_left", "iliopsoas_right", "brain", "skull", "rib_left_1",
    "rib_left_2", "rib_left_3", "rib_left_4", "rib_left_5", "rib_left_6", "rib_left_7",
    "rib_left_8", "rib_left_9", "rib_left_10", "rib_left_11", "rib_left_12", "rib_right_1",
    "rib_right_2", "rib_right_3", "rib_right_4", "rib_right_5", "rib_right_6", "rib_right_7",
    "rib_right_8", "rib_right_9", "rib_right_10", "rib_right_11", "rib_right_12", "sternum",
    "costal_cartilages"};
// clang-format on

enum { CLASS_COUNT = sizeof classes / sizeof *classes };

// 0 for another name.
static int64_t number_of(const char *name) {
  for (int place = 0; place < CLASS_COUNT; ++place) {
    if (strcmp(name, classes[place]) == 0) {
      return place + 1;
    }
  }
  return 0;
}

void hb_labels_for_names(const char *const *names, int count, int64_t *labels) {
  bool taken[CLASS_COUNT + 1] = {true};
  int known = 0;
  for (int place = 0; place < count; ++place) {
    const int64_t number = number_of(names[place]);
    labels[place] = taken[number] ? 0 : number;
    known += !taken[number];
    taken[number] = true;
  }
  const bool are_its = 2 * known > count;
  int64_t last = are_its ? CLASS_COUNT : 0;
  for (int place = 0; place < count; ++place) {
    labels[place] = are_its && labels[place] != 0 ? labels[place] : ++last;
  }
}
