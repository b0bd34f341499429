/* Pieces of machine code, each of a few functions, so that showing one inflates little. */
#include "annotate/listing.h"
#include "base/memory.h"
#include "page/code_writer.h"
#include "present/json.h"

enum { PIECE_INSTRUCTIONS = 4000, INCLUSIVE_DISCOUNT = 16, LEFT_OUT = -1 };

static json_t *jumps_value(struct listing *listing) {
    listing_lay_out_jumps(listing);
    json_t *jumps = json_array();
    array_for_each (jump, &listing->jumps)
        append_value(jumps, json_pack("[III]", (json_int_t)jump->from, (json_int_t)jump->to, (json_int_t)jump->lane));
    return jumps;
}

/* Only where the line changes. */
static json_t *places_value(const struct listing *listing) {
    json_t *places = json_array();
    struct location last = {0};
    array_for_each (instruction, &listing->instructions) {
        struct location place = found_binary_locate(listing->binary, instruction->address);
        if (!place.file || !place.line || (place.file == last.file && place.line == last.line))
            continue;
        last = place;
        append_value(places,
                     json_pack("[IoI]", (json_int_t)(instruction - listing->instructions.items),
                               text_value(profile_text(listing->binary->names, place.file)), (json_int_t)place.line));
    }
    return places;
}

static json_t *instruction_value(const struct listing *listing, const struct listed_instruction *instruction) {
    CLEANUP_FREE char *code = instruction_text(binary_file(listing->binary->binary), instruction->address, SYNTAX_ATT);
    CLEANUP_FREE char *target = listing_target_name(listing, instruction);
    if (!target)
        return text_value(code);
    CLEANUP_FREE char *text = must_asprintf("%s <%s>", code, target);
    return text_value(text);
}

static json_t *doubts_value(const struct listing *listing) {
    CLEANUP(text_list_deinit) text_list doubts = {0};
    listing_add_doubts(listing, &doubts);
    return texts_value(&doubts);
}

static json_t *listing_value(struct listing *listing, bool is_exact) {
    json_t *starts = json_array();
    json_t *lengths = json_array();
    json_t *texts = json_array();
    json_t *executions = is_exact ? json_array() : NULL;
    uint64_t end = 0;
    array_for_each (instruction, &listing->instructions) {
        if (instruction == listing->instructions.items || instruction->address != end)
            append_value(starts,
                         json_pack("[II]", (json_int_t)json_array_size(texts), (json_int_t)instruction->address));
        end = instruction->address + instruction->decoded.length;
        append_value(lengths, json_integer(instruction->decoded.length));
        append_value(texts, instruction_value(listing, instruction));
        if (executions)
            append_value(executions, count_or_null(instruction->executions));
    }
    return OBJECT_VALUE({"starts", starts}, {"lengths", lengths}, {"texts", texts}, {"executions", executions},
                        {"jumps", jumps_value(listing)}, {"places", places_value(listing)},
                        {"doubts", doubts_value(listing)});
}

struct ranked_function {
    function_id id;
    int64_t cost;
};

/* Machine code is read mostly for its own cost, and now and then for its calls. */
static int64_t weight_of(const struct ledger_function *function) {
    return cost_size(function->self) + cost_size(function->inclusive) / INCLUSIVE_DISCOUNT;
}

static int compare_functions(const void *left_function, const void *right_function) {
    const struct ranked_function *left = left_function;
    const struct ranked_function *right = right_function;
    return COMPARE(right->cost, left->cost) ?: COMPARE(left->id, right->id);
}

struct listing_writer {
    const struct code_writer *code;
    json_t *piece; /* listings by function id */
    size_t piece_number;
    size_t piece_instructions;
    size_t instructions;
    struct map objects_read;
};

static void finish_piece(struct listing_writer *writer) {
    CLEANUP_FREE char *name = must_asprintf("listings-%zu", writer->piece_number++);
    page_add_json(writer->code->page, name, TAKE(writer->piece));
    writer->piece_instructions = 0;
}

static void add_function(struct listing_writer *writer, function_id function) {
    const struct ledger *ledger = writer->code->ledger;
    CLEANUP_LISTING struct listing listing;
    CLEANUP_ERROR struct error *error = listing_init(&listing, ledger, writer->code->binaries, function);
    json_t *value =
        error ? OBJECT_VALUE({"problem", text_value(error->message)}) : listing_value(&listing, ledger->is_exact);
    CLEANUP_FREE char *key = must_asprintf("%u", function);
    writer->piece = writer->piece ?: allocated(json_object());
    set_value(writer->piece, key, value);
    writer->instructions += listing.instructions.count;
    writer->piece_instructions += listing.instructions.count ?: 1;
    object_id object = ledger->profile->functions.items[function].object;
    if (!error && map_get_or_set(&writer->objects_read, object, function) == function)
        array_push(&writer->code->receipt->binaries, must_strdup(binary_path(listing.binary->binary)));
}

json_t *code_add_listings(const struct code_writer *code) {
    const struct ledger *ledger = code->ledger;
    CLEANUP_ARRAY ARRAY(struct ranked_function) ranking = {0};
    json_t *pieces_by_function = json_array();
    for (function_id id = 0; id < ledger->functions.count; id++) {
        const struct ledger_function *function = &ledger->functions.items[id];
        append_value(pieces_by_function, function->count ? json_integer(LEFT_OUT) : json_null());
        if (function->count)
            array_push(&ranking, (struct ranked_function){id, weight_of(function)});
    }
    array_sort(&ranking, compare_functions);
    struct listing_writer writer = {.code = code};
    array_for_each (function, &ranking) {
        if (writer.instructions >= CODE_MOST_INSTRUCTIONS) {
            code->receipt->functions_left_out++;
            continue;
        }
        add_function(&writer, function->id);
        json_integer_set(json_array_get(pieces_by_function, function->id), (json_int_t)writer.piece_number);
        if (writer.piece_instructions >= PIECE_INSTRUCTIONS)
            finish_piece(&writer);
    }
    if (writer.piece)
        finish_piece(&writer);
    map_deinit(&writer.objects_read);
    return pieces_by_function;
}
