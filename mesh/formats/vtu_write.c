#include "mesh/files.h"
#include "mesh/formats/tags.h"
#include "mesh/formats/vtk.h"
#include "mesh/formats/vtu_arrays.h"
#include "src/core/escape.h"
#include "src/core/memory.h"

#include <string.h>

typedef struct {
    const char *type, *prefix, *name;
    int components;
    bool no_sets;
} declaration;

static flm_status write_array(flm_output *output, declaration array, const void *bytes,
                              int64_t count) {
    flm_text name = {0};
    flm_escape_xml(&name, array.name);
    flm_output_printf(output, "<DataArray type=\"%s\" Name=\"%s%s\" format=\"binary\"", array.type,
                      array.prefix ? array.prefix : "", flm_text_string(&name));
    if (array.components > 1)
        flm_output_printf(output, " NumberOfComponents=\"%d\"", array.components);
    flm_output_printf(output, "%s>\n", array.no_sets ? " " FLM_VTK_NO_SETS "=\"1\"" : "");
    const flm_status status = name.status ? name.status : flm_vtu_array_write(output, bytes, count);
    flm_text_free(&name);
    flm_output_printf(output, "\n</DataArray>\n");
    return status;
}

static flm_status list_cells(const flm_grid *grid, int32_t *connectivity, int64_t *ends,
                             uint8_t *types) {
    int8_t order[FLM_MAX_CELL_NODES];
    int64_t size = 0;
    for (int32_t cell = 0; cell < grid->cell_count; cell++) {
        if (!(types[cell] = flm_vtk_cell_type(grid->types[cell], order)))
            return flm_fail(FLM_ERROR_UNSUPPORTED, "VTK has no %s; write a Gmsh file",
                            flm_cell_type_of(grid, cell)->name);
        for (int i = 0; i < flm_cell_type_of(grid, cell)->node_count; i++)
            connectivity[size++] = flm_cell_nodes(grid, cell)[order[i]];
        ends[cell] = size;
    }
    return FLM_OK;
}

static flm_status write_cells(const flm_grid *grid, flm_output *output) {
    const int64_t count = grid->cell_count, entries = flm_grid_entries(grid);
    int32_t *connectivity;
    int64_t *ends = NULL;
    uint8_t *types = NULL;
    flm_status status = FLM_NEW(connectivity, entries);
    if (!status) status = FLM_NEW(ends, count);
    if (!status) status = FLM_NEW(types, count);
    if (!status) status = list_cells(grid, connectivity, ends, types);
    flm_output_printf(output, "<Cells>\n");
    if (!status)
        status = write_array(output, (declaration){"Int32", .name = "connectivity"}, connectivity,
                             entries * sizeof *connectivity);
    if (!status)
        status = write_array(output, (declaration){"Int64", .name = "offsets"}, ends,
                             count * sizeof *ends);
    if (!status)
        status = write_array(output, (declaration){"UInt8", .name = "types"}, types, count);
    flm_output_printf(output, "</Cells>\n");
    free(connectivity);
    free(ends);
    free(types);
    return status;
}

/* Marks the sets that a reader will get from the field's values. */
static flm_status write_field(const flm_grid *grid, const flm_grid_field *field, bool *implied,
                              flm_output *output) {
    bool gives_sets;
    FLM_TRY(flm_grid_find_tag_sets(grid, field, implied, &gives_sets));
    return write_array(
        output, (declaration){"Float64", NULL, field->name, field->components, !gives_sets},
        field->values, sizeof(double) * field->components * flm_grid_count(grid, field->kind));
}

static flm_status write_set(const flm_grid *grid, const flm_grid_set *set, flm_output *output) {
    const bool facets = set->kind == FLM_FACETS;
    uint8_t *mask;
    FLM_TRY(FLM_NEW(mask, flm_grid_count(grid, set->kind)));
    const int32_t *member = set->members;
    for (int32_t i = 0; i < set->count; i++, member += flm_member_size(set->kind))
        mask[*member] |= facets ? 1 << member[1] : 1;
    const char *prefix = facets ? FLM_VTK_FACETS_PREFIX : FLM_VTK_SET_PREFIX;
    const flm_status status =
        write_array(output, (declaration){"UInt8", prefix, set->name, 1, false}, mask,
                    flm_grid_count(grid, set->kind));
    free(mask);
    return status;
}

static flm_status write_data(const flm_grid *grid, flm_entity kind, int extra_count,
                             const flm_grid_field *extra, bool *implied, flm_output *output) {
    const char *element = kind == FLM_NODES ? "PointData" : "CellData";
    flm_output_printf(output, "<%s>\n", element);
    for (int i = 0; i < extra_count; i++)
        if (extra[i].kind == kind) FLM_TRY(write_field(grid, &extra[i], implied, output));
    for (int i = 0; i < grid->field_count; i++) {
        bool wanted = grid->fields[i]->kind == kind;
        for (int k = 0; k < extra_count; k++)
            wanted &= extra[k].kind != kind || strcmp(extra[k].name, grid->fields[i]->name) != 0;
        if (wanted) FLM_TRY(write_field(grid, grid->fields[i], implied, output));
    }
    for (int i = 0; i < grid->set_count; i++)
        if ((grid->sets[i]->kind == FLM_NODES) == (kind == FLM_NODES) && !implied[i])
            FLM_TRY(write_set(grid, grid->sets[i], output));
    flm_output_printf(output, "</%s>\n", element);
    return FLM_OK;
}

flm_status flm_grid_write_vtu(const flm_grid *grid, const char *path, int extra_count,
                              const flm_grid_field *extra) {
    flm_output output;
    FLM_TRY(flm_output_open(path, &output));
    flm_output_printf(&output,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      "<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"%s\" "
                      "header_type=\"UInt64\" compressor=\"vtkZLibDataCompressor\">\n"
                      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"%d\" NumberOfCells=\"%d\">\n"
                      "<Points>\n",
                      __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BigEndian" : "LittleEndian",
                      grid->node_count, grid->cell_count);
    bool *implied;
    flm_status status = FLM_NEW(implied, grid->set_count);
    if (!status)
        status = write_array(&output, (declaration){"Float64", NULL, "Points", 3, false},
                             grid->coordinates, sizeof(double[3]) * grid->node_count);
    flm_output_printf(&output, "</Points>\n");
    if (!status) status = write_cells(grid, &output);
    if (!status) status = write_data(grid, FLM_NODES, extra_count, extra, implied, &output);
    if (!status) status = write_data(grid, FLM_CELLS, extra_count, extra, implied, &output);
    flm_output_printf(&output, "</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
    free(implied);
    return flm_output_close(&output, flm_error_locate(status, "%s", path));
}
