#include "markups.h"

#include "io/names.h"
#include "io/text.h"
#include "io/typed_text.h"
#include "markup_poses.h"

#include <set>

namespace io {
namespace {

using namespace markups;

constexpr int most_depth = 32; // writing JSON recurses

// A key that is nearly one of these, or is there twice, would put points in the wrong place.
Json parse(const std::string &text) {
  const auto plain = [](std::string key) {
    key.erase(std::remove_if(key.begin(), key.end(),
                             [](unsigned char letter) { return std::isalpha(letter) == 0; }),
              key.end());
    return lower_case(key);
  };
  std::map<std::string, std::string> spellings;
  for (const char *key : {"coordinateSystem", "coordinateUnits", "controlPoints", "position",
                          "positionStatus", "center"}) {
    spellings[plain(key)] = key;
  }
  std::vector<std::set<std::string>> keys(most_depth + 2);
  return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json &value) {
    if (depth > most_depth) {
      throw std::invalid_argument("its lists are nested too deeply");
    }
    if (event == Json::parse_event_t::object_start) {
      keys[depth + 1].clear();
    } else if (event == Json::parse_event_t::key) {
      const auto &key = value.get_ref<const std::string &>();
      if (!keys[depth].insert(key).second) {
        throw std::invalid_argument("the key " + value.dump() + " appears twice");
      }
      if (const auto right = spellings.find(plain(key));
          right != spellings.end() && right->second != key) {
        throw std::invalid_argument("the key " + value.dump() + " must be spelt " + right->second);
      }
    }
    return true;
  });
}

bool is_placed(const Json &control) {
  const std::string status = control.value("positionStatus", "");
  if (status == "undefined" || status == "missing" || status == "preview") {
    return false;
  }
  if (!status.empty() && status != "defined") {
    throw std::invalid_argument("a point's positionStatus is " + status);
  }
  return !status.empty() || control.contains("position");
}

template <typename Markup> std::vector<Markup *> controls_of(Markup &markup) {
  std::vector<Markup *> controls;
  if (markup.contains("controlPoints")) {
    for (Markup &control : markup.at("controlPoints")) {
      controls.push_back(&control);
    }
  }
  return controls;
}

class Markups : public Landmarks {
public:
  explicit Markups(const std::string &text) : file_(parse(text)) {
    if (!file_.contains("markups") || !file_["markups"].is_array()) {
      throw std::invalid_argument("it has no list \"markups\"");
    }
    for (const Json &markup : file_["markups"]) {
      Places &own = parts_.emplace_back();
      const Space space(markup);
      for (const Json *control : controls_of(markup)) {
        if (is_placed(*control)) {
          own.points.push_back(space.to_lps(numbers<3>(*control, "position")));
        }
      }
      if (const auto pose = pose_of(markup, own.points)) {
        own.poses.push_back(*pose);
        places.poses.push_back(*pose);
      }
      places.points.insert(places.points.end(), own.points.begin(), own.points.end());
    }
  }

  std::string rewrite(const Places &moved) const override {
    Json file = file_;
    auto point = moved.points.begin();
    auto pose = moved.poses.begin();
    auto before = parts_.begin();
    for (Json &markup : file["markups"]) {
      Places after;
      for (Json *control : controls_of(markup)) {
        if (is_placed(*control)) {
          if (*point != before->points[after.points.size()]) {
            (*control)["position"] = Space(markup).from_lps(*point);
          }
          after.points.push_back(*point++);
        }
      }
      if (!before->poses.empty()) {
        after.poses.push_back(*pose++);
        move_pose(markup, *before, after);
      }
      for (size_t number = 0; number < markup.value("measurements", Json::array()).size();
           ++number) {
        markup["measurements"].at(number).erase("value"); // of the old shape
        markup["measurements"].at(number).erase("controlPointValues");
      }
      ++before;
    }
    return file.dump(2) + '\n';
  }

  Listing list() const override {
    Listing listing{{"label", "selected", "visible", "locked", "description"}, {}, {}};
    const Json &all = file_["markups"];
    std::set<std::string> lost;
    for (const Json &markup : all) {
      for (const Json *control : controls_of(markup)) {
        const auto spell = [&](const char *key, const char *otherwise) -> std::string {
          const Json value = control->value(key, Json(otherwise));
          return value.is_string()    ? value.get<std::string>()
                 : value.is_boolean() ? (value.get<bool>() ? "1" : "0")
                                      : value.dump();
        };
        listing.rows.push_back(
            {is_placed(*control),
             {spell("label", ""), spell("selected", "1"), spell("visibility", "1"),
              spell("locked", "0"), spell("description", "")}});
      }
      if (const std::string type = markup.value("type", "Fiducial"); type != "Fiducial") {
        lost.insert(for_terminal(type) + " but for its points");
      }
      if (markup.contains("display")) {
        lost.insert("display settings");
      }
    }
    if (all.size() > 1) {
      lost.insert("division into " + std::to_string(all.size()) + " markups");
    }
    listing.lost.assign(lost.begin(), lost.end());
    return listing;
  }

private:
  Json file_;
  std::vector<Places> parts_; // of each markup
};

} // namespace

std::unique_ptr<Landmarks> read_markups(const std::string &path) {
  const auto refusal = [&](const std::string &cause) {
    return FileFailure(path, "is no markups file of 3D Slicer: " + for_terminal(cause));
  };
  try {
    return std::make_unique<Markups>(read_typed_text(path));
  } catch (const Json::exception &error) {
    const std::string cause = error.what();
    throw refusal(cause.substr(cause.find("] ") + 2));
  } catch (const std::invalid_argument &error) {
    throw refusal(error.what());
  }
}

} // namespace io
