/* What the locations of an agate_linkage hold. Each is four floats. A vertex module writes the
 * location's parameter there, whatever its mode, and the bridge does the rest. */
#ifndef AGATE_STAGES_LINKAGE_H
#define AGATE_STAGES_LINKAGE_H

typedef enum link_mode {
    LINK_CENTER,
    LINK_CENTROID,
    LINK_SAMPLE,
    LINK_LINEAR, /* Added to one of those three. */
    LINK_FLAT = 2 * LINK_LINEAR,
    LINK_CORNER, /* Plus 0, 1 or 2: that vertex's own value. */
    LINK_MODE_COUNT = LINK_CORNER + 3,
} link_mode;

/* In place of a parameter: the bridge makes x and y the barycentrics i and j. */
enum {
    LINK_BARYCENTRICS = 0xff
};

#endif
