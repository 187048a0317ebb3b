#include "markup_poses.h"

#include <vtkLandmarkTransform.h>
#include <vtkMath.h>
#include <vtkNew.h>
#include <vtkPoints.h>

namespace io::markups {
namespace {

// A matrix is stored row by row, and its first three columns are the axes.
template <size_t Side>
Point column_of(const std::array<double, Side * Side> &matrix, size_t column) {
  return {matrix[column], matrix[Side + column], matrix[2 * Side + column]};
}

// The rigid motion that fits a plane's or a box's own points, if it has three, or else its axes.
vtkNew<vtkLandmarkTransform> fit_motion(bool is_plane, const Places &before, const Places &after) {
  const bool by_points = before.points.size() >= 3;
  const auto gather = [&](const Places &places) {
    vtkNew<vtkPoints> points;
    points->SetDataTypeToDouble();
    for (size_t number = 0; by_points && number < places.points.size(); ++number) {
      points->InsertNextPoint(places.points[number].data());
    }
    const auto &[centre, axes] = places.poses[0];
    for (size_t end = 0; !by_points && end < 6; ++end) {
      // Where tissue shears, a plane's normal outweighs its sides.
      const double reach = (end < 3 ? 1 : -1) * (is_plane && end % 3 == 2 ? 1000 : 1);
      const Point &axis = axes[end % 3];
      points->InsertNextPoint(centre[0] + reach * axis[0], centre[1] + reach * axis[1],
                              centre[2] + reach * axis[2]);
    }
    return points;
  };
  vtkNew<vtkLandmarkTransform> motion;
  motion->SetModeToRigidBody();
  motion->SetSourceLandmarks(gather(before));
  motion->SetTargetLandmarks(gather(after));
  return motion;
}

// A box of this type is the least that holds its points.
void enclose(Json &markup, const std::vector<Point> &points) {
  const Space space(markup);
  const auto orientation = numbers<9>(markup, "orientation");
  Point centre{};
  Point size{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const Point along = column_of<3>(orientation, axis);
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Point &point : points) {
      const double reach = vtkMath::Dot(space.from_lps(point).data(), along.data());
      least = std::min(least, reach);
      most = std::max(most, reach);
    }
    size[axis] = most - least;
    for (size_t component = 0; component < 3; ++component) {
      centre[component] += along[component] * (least + most) / 2;
    }
  }
  markup["center"] = centre;
  markup["size"] = size;
}

} // namespace

std::optional<Pose> pose_of(const Json &markup, const std::vector<Point> &points) {
  const std::string type = markup.value("type", "");
  if ((type != "Plane" && type != "ROI") ||
      (points.empty() &&
       (!markup.contains("center") || !markup.value("controlPoints", Json()).empty()))) {
    return std::nullopt;
  }
  const Space space(markup);
  Pose pose{markup.contains("center") ? space.to_lps(numbers<3>(markup, "center")) : points[0],
            {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
  for (size_t axis = 0; axis < 3; ++axis) {
    Point &along = pose.axes[axis];
    along = space.turn(
        markup.contains("orientation")  ? column_of<3>(numbers<9>(markup, "orientation"), axis)
        : markup.contains("baseToNode") ? column_of<4>(numbers<16>(markup, "baseToNode"), axis)
                                        : along);
    vtkMath::Normalize(along.data());
  }
  if (markup.contains("normal")) {
    Point normal = space.turn(numbers<3>(markup, "normal"));
    if (vtkMath::Normalize(normal.data()) > 0) {
      pose.axes[2] = normal;
      vtkMath::Perpendiculars(normal.data(), pose.axes[0].data(), pose.axes[1].data(), 0);
    }
  }
  return pose;
}

void move_pose(Json &markup, const Places &before, const Places &after) {
  const Space space(markup);
  const bool is_plane = markup["type"] == "Plane";
  const auto motion = fit_motion(is_plane, before, after);
  const auto move = [&](const Point &own) {
    Point lps = space.to_lps(own);
    if (!before.points.empty() &&
        vtkMath::Distance2BetweenPoints(lps.data(), before.points[0].data()) < 1e-8) {
      return space.from_lps(after.points[0]);
    }
    motion->TransformPoint(lps.data(), lps.data());
    return space.from_lps(lps);
  };
  const auto turn = [&](const Point &own) {
    Point lps = space.turn(own);
    motion->TransformVector(lps.data(), lps.data());
    return space.turn(lps);
  };
  const auto move_matrix = [&](const char *key, size_t side) {
    Json &matrix = markup[key];
    for (size_t column = 0; column < side; ++column) {
      Point vector{matrix.at(column), matrix.at(side + column), matrix.at(2 * side + column)};
      vector = column < 3 ? turn(vector) : move(vector);
      for (size_t row = 0; row < 3; ++row) {
        matrix[side * row + column] = vector[row];
      }
    }
  };
  if (!is_plane && !markup.contains("orientation")) {
    markup["orientation"] = {space.sign, 0, 0, 0, space.sign, 0, 0, 0, 1};
  }
  if (markup.contains("center")) {
    markup["center"] = move(numbers<3>(markup, "center"));
  }
  if (markup.contains("normal")) {
    markup["normal"] = turn(numbers<3>(markup, "normal"));
  }
  if (markup.contains("orientation")) {
    move_matrix("orientation", 3);
  }
  if (markup.contains("baseToNode")) {
    move_matrix("baseToNode", 4);
  }
  if (markup.value("roiType", "") == "BoundingBox" && after.points.size() > 1) {
    enclose(markup, after.points);
  }
}

} // namespace io::markups
