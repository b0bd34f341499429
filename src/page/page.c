#include "page/page.h"

#include <libdeflate.h>
#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "page/bundle.h"

enum { GZIP_LEVEL = 5 };

struct error *page_check_viewer(void) {
    return *bundle_problem ? error_create("this tacho was built without its viewer: %s", bundle_problem) : NULL;
}

static void write_base64(FILE *stream, const uint8_t *bytes, size_t size) {
    CLEANUP_FREE char *text = must_malloc(BASE64_ENCODE_RAW_LENGTH(size));
    base64_encode_raw(text, size, bytes);
    fwrite(text, 1, BASE64_ENCODE_RAW_LENGTH(size), stream);
}

/* Only the viewer's own script may run, and nothing may be fetched. */
static void write_policy(FILE *stream) {
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&hash);
    sha256_update(&hash, strlen(bundle_script), (const uint8_t *)bundle_script);
    sha256_digest(&hash, sizeof digest, digest);
    fputs("<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'sha256-", stream);
    write_base64(stream, digest, sizeof digest);
    fputs("'; style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'\">\n", stream);
}

static void write_text(FILE *stream, const char *bytes) {
    CLEANUP_FREE char *text = text_printable(bytes);
    for (const char *next = text; *next; next++) {
        if (strchr("<>&", *next))
            fprintf(stream, "&#%d;", *next);
        else
            fputc(*next, stream);
    }
}

void page_open(struct page *page, FILE *stream, const char *title) {
    *page = (struct page){.stream = stream};
    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n", stream);
    write_policy(stream);
    fputs("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>", stream);
    write_text(stream, title);
    fprintf(stream, " - tacho</title>\n<style>%s</style>\n", bundle_style);
}

void page_finish(struct page *page) {
    fputs("</head>\n<body>\n<noscript>This profile needs JavaScript to be shown.</noscript>\n", page->stream);
    fprintf(page->stream, "<script>%s</script>\n</body>\n</html>\n", bundle_script);
}

void page_add_bytes(struct page *page, const char *name, const void *bytes, size_t size) {
    struct libdeflate_compressor *compressor = allocated(libdeflate_alloc_compressor(GZIP_LEVEL));
    size_t room = libdeflate_gzip_compress_bound(compressor, size);
    CLEANUP_FREE uint8_t *packed = must_malloc(room);
    size_t packed_size = libdeflate_gzip_compress(compressor, bytes, size, packed, room);
    libdeflate_free_compressor(compressor);
    fprintf(page->stream, "<script type=\"application/gzip\" id=\"piece-%s\">", name);
    write_base64(page->stream, packed, packed_size);
    fputs("</script>\n", page->stream);
}

void page_add_json(struct page *page, const char *name, json_t *value) {
    CLEANUP_FREE char *text = allocated(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
    json_decref(value);
    page_add_bytes(page, name, text, strlen(text));
}
