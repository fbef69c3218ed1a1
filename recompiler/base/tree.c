#include "recompiler/base/tree.h"

void tree_attach(tree_node *tree, uint32_t node, uint32_t parent) {
    const tree_node *up = &tree[parent];
    const tree_node *far = &tree[up->jump];
    bool equal_spans = up->depth - far->depth == far->depth - tree[far->jump].depth;
    tree[node] = (tree_node){parent, equal_spans ? far->jump : parent, up->depth + 1};
}

static uint32_t climb(const tree_node *tree, uint32_t node, uint32_t depth) {
    while (tree[node].depth > depth) {
        node = tree[tree[node].jump].depth >= depth ? tree[node].jump : tree[node].parent;
    }
    return node;
}

uint32_t tree_common_ancestor(const tree_node *tree, uint32_t a, uint32_t b) {
    a = climb(tree, a, tree[b].depth);
    b = climb(tree, b, tree[a].depth);
    while (a != b) {
        bool apart = tree[a].jump != tree[b].jump;
        a = apart ? tree[a].jump : tree[a].parent;
        b = apart ? tree[b].jump : tree[b].parent;
    }
    return a;
}

bool tree_is_ancestor(const tree_node *tree, uint32_t ancestor, uint32_t node) {
    return climb(tree, node, tree[ancestor].depth) == ancestor;
}

uint32_t tree_ancestor_below(const tree_node *tree, uint32_t node, uint32_t limit) {
    while (node && node >= limit) {
        node = tree[node].jump >= limit ? tree[node].jump : tree[node].parent;
    }
    return node;
}
