/* The XDMF description of the frames, over raw binary files. */
#include "cli/run/frames.h"

#include "mesh/files.h"
#include "src/core/escape.h"
#include "src/core/file.h"

#include <inttypes.h>

#define POINTS_FILE CLI_FRAMES_FOLDER "/points.bin"
#define CELLS_FILE CLI_FRAMES_FOLDER "/cells.bin"

/* By flm_shape, with the numbers that stand for them among mixed cells. */
static const struct {
    const char *name;
    int32_t number;
} topologies[FLM_SHAPE_COUNT] = {{"Polyline", 2},    {"Triangle", 4},   {"Quadrilateral", 5},
                                 {"Tetrahedron", 6}, {"Hexahedron", 9}, {"Wedge", 8},
                                 {"Pyramid", 7}};

/* The simulation knows a cell by its corners, so only those are written. */
static int write_cell(const flm_grid *grid, int32_t cell, bool mixed, flm_output *output) {
    const flm_shape shape = flm_cell_type_of(grid, cell)->shape;
    int8_t order[FLM_MAX_CELL_NODES];
    flm_vtk_cell_type(shape, order);
    int32_t entries[2 + FLM_MAX_CORNERS];
    int count = 0;
    if (mixed) entries[count++] = topologies[shape].number;
    if (mixed && shape == FLM_LINE) entries[count++] = 2;
    for (int i = 0; i < flm_shapes[shape].corner_count; i++)
        entries[count++] = flm_cell_nodes(grid, cell)[order[i]];
    flm_output_write(output, entries, count * sizeof *entries);
    return count;
}

flm_status cli_xdmf_write_mesh(const char *folder, const flm_grid *grid, cli_xdmf_mesh *mesh) {
    const bool mixed = grid->type_counts[grid->types[0]] < grid->cell_count;
    const flm_shape shape = flm_cell_type_of(grid, 0)->shape;
    *mesh = (cli_xdmf_mesh){.type = mixed ? "Mixed" : topologies[shape].name,
                            .node_count = grid->node_count,
                            .cell_count = grid->cell_count,
                            .nodes_per_cell = mixed ? 0 : flm_shapes[shape].corner_count};
    const flm_text points = {.data = (char *)grid->coordinates,
                             .length = 3 * (int64_t)sizeof(double) * grid->node_count};
    FLM_TRY(flm_file_write(cli_path_join(folder, POINTS_FILE).text, &points));
    flm_output output;
    FLM_TRY(flm_output_open(cli_path_join(folder, CELLS_FILE).text, &output));
    for (int32_t cell = 0; cell < grid->cell_count; cell++)
        mesh->entries += write_cell(grid, cell, mixed, &output);
    return flm_output_close(&output, FLM_OK);
}

static void add_data(flm_text *xml, const char *type, int bytes, int64_t rows, int columns,
                     const char *file) {
    flm_text_printf(xml, "<DataItem Format=\"Binary\" Endian=\"%s\" DataType=\"%s\" ",
                    __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "Big" : "Little", type);
    flm_text_printf(xml, "Precision=\"%d\" Dimensions=\"%" PRId64, bytes, rows);
    if (columns) flm_text_printf(xml, " %d", columns);
    flm_text_printf(xml, "\">%s</DataItem>", file);
}

/* Every frame names the same two files, which all readers understand. */
static void add_mesh(const cli_xdmf_mesh *mesh, flm_text *xml) {
    flm_text_printf(xml, " <Topology TopologyType=\"%s\" NumberOfElements=\"%d\"", mesh->type,
                    mesh->cell_count);
    if (mesh->nodes_per_cell) flm_text_printf(xml, " NodesPerElement=\"%d\"", mesh->nodes_per_cell);
    flm_text_add(xml, ">");
    add_data(xml, "Int", 4, mesh->nodes_per_cell ? mesh->cell_count : mesh->entries,
             mesh->nodes_per_cell, CELLS_FILE);
    flm_text_add(xml, "</Topology>\n <Geometry GeometryType=\"XYZ\">");
    add_data(xml, "Float", 8, mesh->node_count, 3, POINTS_FILE);
    flm_text_add(xml, "</Geometry>\n");
}

flm_status cli_xdmf_write_list(const cli_frames *frames) {
    flm_text xml = {0};
    flm_text_add(&xml,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"3.0\"><Domain>\n"
                 "<Grid Name=\"frames\" GridType=\"Collection\" CollectionType=\"Temporal\">\n");
    for (int64_t frame = 0; frame < frames->count; frame++) {
        flm_text_printf(&xml,
                        "<Grid Name=\"tissue\" GridType=\"Uniform\"><Time Value=\"%.12g\"/>\n",
                        frames->times[frame]);
        add_mesh(&frames->mesh, &xml);
        for (int state = 0; state < frames->states.count; state++) {
            flm_text_add(&xml, " <Attribute AttributeType=\"Scalar\" Center=\"Node\" Name=\"");
            flm_escape_xml(&xml, frames->states.items[state]);
            flm_text_add(&xml, "\">");
            add_data(&xml, "Float", 4, frames->mesh.node_count, 0,
                     cli_frame_name(frames, state, frame).text);
            flm_text_add(&xml, "</Attribute>\n");
        }
        flm_text_add(&xml, "</Grid>\n");
    }
    flm_text_add(&xml, "</Grid>\n</Domain></Xdmf>\n");
    const flm_status status =
        flm_file_write(cli_path_join(frames->folder.text, "voltage.xdmf").text, &xml);
    flm_text_free(&xml);
    return status;
}
