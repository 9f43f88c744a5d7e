/* The files that subcommands share: graphs, folders, and the names of tensors' files. */
#ifndef HF_CLI_FILES_H
#define HF_CLI_FILES_H

#include "lib/graph/graph.h"

/* A failure with errno's reason, as `cannot read "x.npy": ...`. */
hf_status cli_file_error(const char *verb, const char *path);

/* A validated and supported graph, from JSON or a FlatBuffer. The path "-" is standard input. */
hf_status cli_load_graph(const char *path, hf_graph **graph);

/* Makes the folder and its missing parents. */
hf_status cli_make_folder(const char *path);

#define CLI_UID_PREFIX "uid_"
/* "uid_7", which stands for any tensor. */
hf_label cli_uid_name(const hf_tensor *tensor);
/* For each bound tensor, its own name if that is unique, printable and safe as a file's name, else its uid
 * name. */
hf_status cli_name_tensors(const hf_graph *graph, hf_arena *arena, const char ***names);

#endif
