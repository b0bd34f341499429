#include "annotate/jumps.h"

static int compare_ends(struct jump_end left, struct jump_end right) {
    return COMPARE(left.owner, right.owner) ?: COMPARE(left.position, right.position);
}

static int compare_rows(const void *left_row, const void *right_row) {
    const struct jump_row *left = left_row;
    const struct jump_row *right = right_row;
    return compare_ends(left->site, right->site)
               ?: compare_ends(left->target, right->target) ?: COMPARE(left->conditional, right->conditional);
}

static struct jump_end end_at(const struct location *place, bool is_line) {
    return is_line ? (struct jump_end){place->file, place->line} : (struct jump_end){place->function, place->address};
}

void jump_rows_init(jump_rows *rows, const struct ledger *ledger, bool between_lines) {
    const struct location *places = ledger->profile->locations.items;
    *rows = (jump_rows){0};
    array_for_each (jump, &ledger->profile->jumps) {
        struct jump_row row = {end_at(&places[jump->site], between_lines), end_at(&places[jump->target], between_lines),
                               jump->conditional, cost_or_zero(jump->executed), cost_or_zero(jump->taken)};
        bool goes_nowhere = !row.conditional && compare_ends(row.site, row.target) == 0;
        if (row.executed && (!between_lines || (!goes_nowhere && ledger_has_chosen(ledger, &places[jump->site]))))
            array_push(rows, row);
    }
    array_sort(rows, compare_rows);
    size_t kept = 0;
    array_for_each (row, rows) {
        if (kept && compare_rows(&rows->items[kept - 1], row) == 0) {
            rows->items[kept - 1].executed += row->executed;
            rows->items[kept - 1].taken += row->taken;
        } else {
            rows->items[kept++] = *row;
        }
    }
    rows->count = kept;
}

const struct jump_row *jump_rows_from(const jump_rows *rows, struct jump_end site, size_t *count) {
    size_t first = 0;
    for (size_t end = rows->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (compare_ends(rows->items[middle].site, site) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < rows->count && compare_ends(rows->items[first + *count].site, site) == 0)
        ++*count;
    return *count ? &rows->items[first] : NULL;
}
