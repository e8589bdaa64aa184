#pragma once

// Adds to a survey's found files the neighbours: files that no path matches, but that may hold
// lines of a log.

#include <vector>

#include "found_files.hpp"
#include "rotations.hpp"

namespace seda::builtin {

// The rotations of every log that is known or matched.
void look_at_rotations(const Rotations& rotations, FoundFiles& found_files);

// Adds the places where a text that has left its file may be: the same folder, a folder of old logs
// below it, and wherever its held descriptor now leads.
void look_around(const std::vector<TrackedFile*>& sought, FoundFiles& found_files);

}  // namespace seda::builtin
