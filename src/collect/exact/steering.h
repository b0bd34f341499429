/* What `tacho control` does to a counted run. It acts on the whole process tree. */
#pragma once

#include "collect/control.h"
#include "collect/exact/server.h"

/* Tells a new image how the run stands, before its engine gets the log. */
void steering_adopt(const struct server *server, struct image *image);

/* Its context is the server. */
control_handler steering_obey;

/* Dumps each process that has executed as many blocks as the outlet asks for. Call it often. */
void steering_dump_by_blocks(struct server *server);
