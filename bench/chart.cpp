#include "chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <fstream>
#include <print>
#include <utility>

#include "harness.hpp"

namespace bench {
namespace {

constexpr double left = 60;
constexpr double width = 680;
constexpr double panel_height = 170;
constexpr double gap = 45;
constexpr std::array colours{"#c8cdd3", "#0b62d6", "#d9730d", "#2a9d5c"};

std::string open_svg(double height) {
  return std::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {} {}' font-family='sans-serif' "
      "font-size='13' fill='#24292f'>\n<rect width='100%' height='100%' fill='#fff'/>\n",
      left + width + 20, height);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words) {
  return std::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     words);
}

std::string stroke(std::string_view points, std::string_view colour, double thickness) {
  return std::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='{}'/>\n", points,
                     colour, thickness);
}

std::string rule(Point from, Point to) {
  return stroke(std::format("{:.0f},{:.0f} {:.0f},{:.0f}", from.x, from.y, to.x, to.y), "#e6e8eb",
                1);
}

std::string line_of(std::string_view points, std::size_t index) {
  return stroke(points, colours.at(index % colours.size()), index == 0 ? 7 : 1.6);
}

double highest(const Chart::Panel& panel, double Point::* axis) {
  double most = 0;
  for (const Chart::Line& each : panel.lines) {
    most = std::max(most, std::ranges::max(each.points, {}, axis).*axis);
  }
  return most;
}

std::string draw(const Chart::Panel& panel, double top, double last_x) {
  const double least = panel.ticks.front();
  const double span = std::log(1.2 * highest(panel, &Point::y) / least);
  const auto height = [&](double y) {
    return top + (panel_height * (1 - std::log(std::max(y, least) / least) / span));
  };
  std::string svg = text(left, top - 8, "start", panel.title);
  for (const double tick : panel.ticks) {
    svg += rule({left, height(tick)}, {left + width, height(tick)});
    svg += text(left - 8, height(tick) + 4, "end", std::format("{:.0f}", tick));
  }
  for (std::size_t index = 0; index < panel.lines.size(); ++index) {
    std::string points;
    for (const auto& [x, y] : panel.lines[index].points) {
      points += std::format("{:.0f},{:.0f} ", left + (width * x / last_x), height(y));
    }
    svg += line_of(points, index);
  }
  return svg;
}

}  // namespace

std::string to_svg(const Chart& chart) {
  const double last_x = highest(chart.panels.front(), &Point::x);
  const double bottom = (panel_height + gap) * static_cast<double>(chart.panels.size());
  std::string svg = open_svg(bottom + 60);
  const double band_width = width / static_cast<double>(chart.bands.size());
  for (std::size_t band = 0; band <= chart.bands.size(); ++band) {
    const double offset = band_width * static_cast<double>(band);
    svg += rule({left + offset, gap}, {left + offset, bottom});
    svg += text(left + offset, bottom + 20, "middle",
                std::format("{:.0f} {}", last_x * offset / width, chart.x_unit));
    if (band < chart.bands.size()) {
      svg += text(left + offset + (band_width / 2), bottom + 20, "middle", chart.bands[band]);
    }
  }
  double top = gap;
  for (const Chart::Panel& panel : chart.panels) {
    svg += draw(panel, std::exchange(top, top + panel_height + gap), last_x);
  }
  const std::vector<Chart::Line>& lines = chart.panels.front().lines;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const double x =
        left + (width * static_cast<double>(index) / static_cast<double>(lines.size()));
    svg += line_of(std::format("{0:.0f},{2} {1:.0f},{2}", x, x + 24, bottom + 42), index);
    svg += text(x + 30, bottom + 46, "start", lines[index].name);
  }
  return svg + "</svg>\n";
}

std::string to_svg(std::string_view title, std::vector<Bar> bars) {
  constexpr double names_end = 380;
  constexpr double row = 24;
  std::ranges::sort(bars, std::greater{}, &Bar::value);
  const double scale = (left + width - names_end - 40) / bars.front().value;
  std::string svg = open_svg(gap + (row * static_cast<double>(bars.size())));
  svg += text(names_end, row, "start", title);
  for (double y = gap; const auto& [name, value, ours] : bars) {
    const double end = names_end + (scale * value);
    svg += text(names_end - 8, y + 4, "end", name);
    svg +=
        stroke(std::format("{0},{1} {2:.0f},{1}", names_end, y, end), colours.at(ours ? 1 : 0), 16);
    svg += text(end + 6, y + 4, "start", std::format("{:.3g}", value));
    y += row;
  }
  return svg + "</svg>\n";
}

void save_chart(const std::string& file, const std::string& svg) {
  verify(static_cast<bool>(std::ofstream{file} << svg), file + " is written");
  std::println("  drawn in {}", file);
}

}  // namespace bench
