#pragma once

// Adds to a survey's sightings the files that no path matches, but that may hold lines of a log.

#include <vector>

#include "rotations.hpp"
#include "sightings.hpp"

namespace seda::builtin {

// The rotations of every log that is known or matched.
void look_at_rotations(const Rotations& rotations, Sightings& sightings);

// Wherever a text that has left its file may be: in the same folder, in a folder of old logs below
// that, or where its held descriptor now leads.
void look_around(const std::vector<TrackedFile*>& sought, Sightings& sightings);

}  // namespace seda::builtin
