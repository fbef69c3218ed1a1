/* A tree that grows at its leaves and answers ancestor queries in logarithmic time, by the jump
 * pointers of Myers, "An applicative random-access stack" (1983). Node 0 is the root, and in a
 * zeroed array every node is a root. */
#ifndef AGATE_BASE_TREE_H
#define AGATE_BASE_TREE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tree_node {
    uint32_t parent;
    uint32_t jump;
    uint32_t depth;
} tree_node;

void tree_attach(tree_node *tree, uint32_t node, uint32_t parent);
uint32_t tree_common_ancestor(const tree_node *tree, uint32_t a, uint32_t b);

/* A node is its own ancestor. */
bool tree_is_ancestor(const tree_node *tree, uint32_t ancestor, uint32_t node);

/* The nearest ancestor numbered below `limit`, where parents are numbered below their children. */
uint32_t tree_ancestor_below(const tree_node *tree, uint32_t node, uint32_t limit);

#endif
