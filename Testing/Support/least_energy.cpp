#include "Support/least_energy.h"

#include <osqp.h>

#include <map>

namespace support {
namespace {

using Columns = std::vector<std::map<OSQPInt, double>>;

struct Matrix {
  std::vector<OSQPFloat> values;
  std::vector<OSQPInt> rows;
  std::vector<OSQPInt> starts{0};
  OSQPCscMatrix view{};

  Matrix(const Columns &columns, size_t height) {
    for (const auto &column : columns) {
      for (const auto &[row, value] : column) {
        rows.push_back(row);
        values.push_back(value);
      }
      starts.push_back(static_cast<OSQPInt>(rows.size()));
    }
    OSQPCscMatrix_set_data(&view, static_cast<OSQPInt>(height),
                           static_cast<OSQPInt>(columns.size()), starts.back(), values.data(),
                           rows.data(), starts.data());
  }
};

struct Programme {
  Columns quadratic;
  Columns rises; // a row for each link
  std::vector<double> linear;
  std::vector<double> least{};
  std::vector<double> most{};
  std::vector<double> stiffness{};
};

// A short run of OSQP from the positions and link forces so far. A link's row is scaled to its
// stiffness, or to its force if it is taut, as one step size cannot suit a millionfold range.
bool improve(const Programme &programme, std::vector<double> &positions,
             std::vector<double> &forces) {
  Programme scaled = programme;
  std::vector<double> scale(forces.size());
  for (size_t row = 0; row < forces.size(); ++row) {
    scale[row] = std::sqrt(0.1 * programme.stiffness[row] + 10 * std::fabs(forces[row]));
    scaled.least[row] *= scale[row];
    scaled.most[row] *= scale[row];
    forces[row] /= scale[row];
  }
  for (auto &column : scaled.rises) {
    for (auto &[row, value] : column) {
      value *= scale[row];
    }
  }
  const Matrix energy(scaled.quadratic, positions.size());
  const Matrix rises(scaled.rises, forces.size());
  OSQPSettings settings;
  osqp_set_default_settings(&settings);
  settings.verbose = settings.scaling = settings.adaptive_rho = settings.check_dualgap = 0;
  settings.eps_abs = 1e-4;
  settings.eps_rel = settings.eps_prim_inf = settings.eps_dual_inf = 1e-12;
  settings.rho = 1;
  settings.max_iter = 100;
  OSQPSolver *solver = nullptr;
  if (osqp_setup(&solver, &energy.view, scaled.linear.data(), &rises.view, scaled.least.data(),
                 scaled.most.data(), rises.view.m, rises.view.n, &settings) != 0) {
    throw std::runtime_error("OSQP refused the programme");
  }
  const std::unique_ptr<OSQPSolver, Deleter<osqp_cleanup>> owner(solver);
  osqp_warm_start(solver, positions.data(), forces.data());
  osqp_solve(solver);
  std::copy_n(solver->solution->x, positions.size(), positions.begin());
  for (size_t row = 0; row < forces.size(); ++row) {
    forces[row] = solver->solution->y[row] * scale[row];
  }
  return solver->info->status_val == OSQP_SOLVED;
}

std::vector<double> solve(const Programme &programme) {
  std::vector<double> positions(programme.linear.size());
  std::vector<double> forces(programme.least.size());
  for (int run = 0; run < 1000; ++run) {
    if (improve(programme, positions, forces)) {
      return positions;
    }
  }
  throw std::runtime_error("OSQP found no answer");
}

Programme programme_for(const TissueModel &model, const Field &u, int component,
                        const std::vector<OSQPInt> &unknown, size_t count) {
  Programme programme{Columns(count), Columns(count), std::vector<double>(count)};
  for (const TissueModel::Link &link : model.links()) {
    const OSQPInt lower = unknown[link.lower];
    const OSQPInt upper = unknown[link.upper];
    if (lower < 0 && upper < 0) {
      continue;
    }
    const double k = model.stiffness(link);
    const double given =
        (upper < 0 ? u[link.upper][component] : 0) - (lower < 0 ? u[link.lower][component] : 0);
    for (const auto &[end, sign] : {std::pair{lower, -1}, std::pair{upper, 1}}) {
      if (end >= 0) {
        programme.quadratic[end][end] += k;
        programme.linear[end] += k * sign * given;
        programme.rises[end][static_cast<OSQPInt>(programme.least.size())] = sign;
      }
    }
    if (lower >= 0 && upper >= 0) {
      programme.quadratic[upper][lower] = -k;
    }
    programme.least.push_back(-model.slack(link, link.lower, component) - given);
    programme.most.push_back(model.slack(link, link.upper, component) - given);
    programme.stiffness.push_back(k);
  }
  return programme;
}

} // namespace

Field least_energy(const TissueModel &model, const Field &u, const std::vector<int64_t> &held) {
  std::vector<int64_t> still = held;
  const std::vector<int64_t> fixed = model.fixed_grip().elements;
  still.insert(still.end(), fixed.begin(), fixed.end());
  std::vector<double> reach = model.envelope(u, still, 0, 1);
  for (const int64_t i : still) {
    reach[i] = HUGE_VAL;
  }
  std::vector<OSQPInt> unknown(model.count(), -1);
  OSQPInt count = 0;
  for (int64_t i = 0; i < model.count(); ++i) {
    unknown[i] = std::isfinite(reach[i]) ? count++ : -1;
  }
  Field settled = u;
  for (int component = 0; component < 3 && count > 0; ++component) {
    const std::vector<double> found = solve(programme_for(model, u, component, unknown, count));
    for (int64_t i = 0; i < model.count(); ++i) {
      settled[i][component] = unknown[i] >= 0 ? found[unknown[i]] : u[i][component];
    }
  }
  return settled;
}

} // namespace support
