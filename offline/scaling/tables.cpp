#include "offline/scaling/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "offline/scaling/verdict.h"
#include "offline/views/function_columns.h"

namespace strobo::scaling {

table::Table size_table(const Study& study) {
    using table::Unit;
    table::Table sizes{{{"", study.axis(), Unit::number},
                        {"", study.job_is_elapsed ? "elapsed s" : "selected s", Unit::seconds},
                        {"", "speedup", Unit::number},
                        {"", "efficiency", Unit::share},
                        {"", "profile"}}};
    for (size_t size = 0; size < study.sizes.size(); ++size) {
        const diff::Scaled& point = study.job.points[size];
        sizes.rows.push_back({study.short_label(size), point.seconds, table::or_missing(study.speedup(study.job, size)),
                              table::or_missing(point.efficiency()),
                              fmt::format("{}", fmt::join(study.sizes[size].profiles, ", "))});
    }
    return sizes;
}

table::Table curve_table(const Study& study, std::span<const Curve> curves) {
    using table::Unit;
    table::Table rows{.rows = std::vector<table::Row>(curves.size())};
    const auto add = [&](table::Column column, const std::function<table::Cell(const Curve&)>& cell_of) {
        rows.columns.push_back(std::move(column));
        for (size_t row = 0; row < curves.size(); ++row) rows.rows[row].push_back(cell_of(curves[row]));
    };
    const size_t last = study.sizes.size() - 1;
    // A narrow terminal keeps the smallest and the largest size.
    const auto dispensable = [&](size_t size, int base) {
        return size == 0 || size == last ? 0 : base + static_cast<int>(last - size);
    };
    add({"name"}, [](const Curve& curve) { return curve.name; });
    add({"module"}, [](const Curve& curve) { return views::text_or_missing(curve.module); });
    for (size_t size = 0; size <= last; ++size) {
        const std::string label = study.short_label(size);
        add({label, "s on " + label, Unit::seconds, "seconds", dispensable(size, 1)},
            [&](const Curve& curve) { return curve.points[size].seconds; });
    }
    for (size_t size = 0; size <= last; ++size) {
        add({study.short_label(size), size == last ? "speedup" : "", Unit::number, "speedup", 1},
            [&](const Curve& curve) { return table::or_missing(study.speedup(curve, size)); });
    }
    for (size_t size = 0; size <= last; ++size) {
        const std::string label = study.short_label(size);
        add({label, size > 0 ? "efficiency on " + label : "", Unit::share, "efficiency",
             dispensable(size, table::kLuxury)},
            [&](const Curve& curve) { return table::or_missing(curve.points[size].efficiency()); });
    }
    add({"lost_seconds", "lost s", Unit::seconds}, [](const Curve& curve) {
        const diff::Scaled& largest = curve.points.back();
        return largest.in_doubt && largest.limit == diff::Limit::none ? table::Cell{} : largest.lost_seconds;
    });
    const bool any_limit = !study.rows.empty() && study.rows.front().limit() != diff::Limit::none;
    add({"limit", any_limit ? "limit" : ""},
        [](const Curve& curve) { return views::text_or_missing(name_of(curve.limit())); });
    add({"", study.by, Unit::symbol}, [](const Curve& curve) { return curve.name; });
    if (study.by == "function")
        add({"", "module", Unit::text, "", views::Dispensable::context},
            [](const Curve& curve) { return curve.module; });
    return rows;
}

}  // namespace strobo::scaling
