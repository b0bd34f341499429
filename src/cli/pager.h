/* Text for standard output, which goes through $PAGER, or less, when it is too long for the terminal. */
#pragma once

#include "base/error.h"
#include "present/terminal.h"

struct pager {
    struct terminal terminal; /* where the text is written */
    size_t height;            /* 0 if the text goes straight out */
    char *text;
    size_t length;
};

/* The pager must stay where it is until it is closed. */
MUST_CHECK struct error *pager_open(struct pager *pager, bool wanted);

/* Shows the text, waits for the user to leave it, and closes standard output. */
MUST_CHECK struct error *pager_close(struct pager *pager);
