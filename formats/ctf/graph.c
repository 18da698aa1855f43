#include "formats/ctf/graph.h"

#include <stdio.h>

#include "formats/ctf/folder.h"
#include "formats/ctf/metadata.h"
#include "formats/util/note_list.h"

struct ctf_graph {
    bt_graph *graph;
    const bt_plugin *ctf, *utilities;
    GPtrArray *outputs; /* the ports that the sink drains, one after another */
    guint drained;
    bt_message_iterator *iterator;
    ctf_message_handler *handler;
    void *context;
};

static void find_traces(const char *folder, unsigned depth, GPtrArray *found)
{
    g_autofree char *metadata = g_build_filename(folder, CTF_METADATA_FILE, NULL);
    g_autoptr(GDir) entries = depth < CTF_MAX_FOLDER_DEPTH ? g_dir_open(folder, 0, NULL) : NULL;

    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(found, g_strdup(folder));
        return;
    }
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            find_traces(path, depth + 1, found);
    }
}

/* The metadata of CTF 2 is a sequence of JSON texts, each after a record separator. If it is in
 * packets, their header has the version. */
static bool is_ctf_2(const char *folder)
{
    enum { RECORD_SEPARATOR = 0x1e, PACKET_MAGIC = 0x75d11d57, MAJOR_VERSION_OFFSET = 35 };
    g_autofree char *path = g_build_filename(folder, CTF_METADATA_FILE, NULL);
    uint8_t start[MAJOR_VERSION_OFFSET + 1] = {0};
    uint32_t magic;
    FILE *metadata = fopen(path, "re");

    if (!metadata)
        return false;
    const size_t size = fread(start, 1, sizeof start, metadata);
    fclose(metadata);
    memcpy(&magic, start, sizeof magic);
    if (magic == PACKET_MAGIC || magic == GUINT32_SWAP_LE_BE(PACKET_MAGIC))
        return start[MAJOR_VERSION_OFFSET] == 2;
    return size > 0 && start[0] == RECORD_SEPARATOR;
}

/* Reports libbabeltrace2's first cause, which is the deepest and most exact one. */
static bool fail_with_cause(GError **error)
{
    const bt_error *failure = bt_current_thread_take_error();
    const char *cause = "no reason given";

    if (failure && bt_error_get_cause_count(failure) > 0)
        cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(failure, 0));
    formats_fail(error, "the trace is truncated or corrupt; libbabeltrace2 says: %s", cause);
    if (failure)
        bt_error_release(failure);
    return false;
}

static bt_component_class_initialize_method_status
start_sink(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
           const bt_value *parameters, void *data)
{
    struct ctf_graph *graph = data;

    (void)configuration;
    (void)parameters;
    bt_self_component_set_data(bt_self_component_sink_as_self_component(self), graph);
    for (guint i = 0; i < graph->outputs->len; i++) {
        g_autofree char *name = g_strdup_printf("in%u", i);

        if (bt_self_component_sink_add_input_port(self, name, NULL, NULL) != 0)
            return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *self)
{
    struct ctf_graph *graph =
        bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
    bt_message_array_const messages;
    uint64_t count;

    if (graph->drained == graph->outputs->len)
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
    if (!graph->iterator &&
        bt_message_iterator_create_from_sink_component(
            self, bt_self_component_sink_borrow_input_port_by_index(self, graph->drained),
            &graph->iterator) != 0)
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;

    bt_message_iterator_next_status status =
        bt_message_iterator_next(graph->iterator, &messages, &count);
    if (status < 0)
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
        BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(graph->iterator);
        graph->drained++;
    }
    for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
        graph->handler(graph->context, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static bool add_source(struct ctf_graph *graph, const char *folder)
{
    bt_value *parameters = bt_value_map_create(), *inputs;
    const bt_component_source *source;

    bool added =
        parameters && bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) == 0 &&
        bt_value_array_append_string_element(inputs, folder) == 0 &&
        bt_graph_add_source_component(
            graph->graph, bt_plugin_borrow_source_component_class_by_name_const(graph->ctf, "fs"),
            folder, parameters, BT_LOGGING_LEVEL_NONE, &source) == 0;
    bt_value_put_ref(parameters);
    for (uint64_t i = 0; added && i < bt_component_source_get_output_port_count(source); i++)
        g_ptr_array_add(graph->outputs,
                        (void *)bt_component_source_borrow_output_port_by_index_const(source, i));
    return added;
}

/* The muxer adds another input port whenever one is connected. */
static bool add_muxer(struct ctf_graph *graph)
{
    const bt_component_filter *muxer;

    if (bt_graph_add_filter_component(
            graph->graph,
            bt_plugin_borrow_filter_component_class_by_name_const(graph->utilities, "muxer"),
            "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) != 0)
        return false;
    for (guint i = 0; i < graph->outputs->len; i++)
        if (bt_graph_connect_ports(graph->graph, graph->outputs->pdata[i],
                                   bt_component_filter_borrow_input_port_by_index_const(muxer, i),
                                   NULL) != 0)
            return false;
    g_ptr_array_set_size(graph->outputs, 0);
    g_ptr_array_add(graph->outputs,
                    (void *)bt_component_filter_borrow_output_port_by_index_const(muxer, 0));
    return true;
}

static bool add_sink(struct ctf_graph *graph)
{
    bt_component_class_sink *class = bt_component_class_sink_create("fxtprof", consume);
    const bt_component_sink *sink;

    bool added = class && bt_component_class_sink_set_initialize_method(class, start_sink) == 0 &&
                 bt_graph_add_sink_component_with_initialize_method_data(
                     graph->graph, class, "sink", NULL, graph, BT_LOGGING_LEVEL_NONE, &sink) == 0;
    bt_component_class_sink_put_ref(class);
    for (guint i = 0; added && i < graph->outputs->len; i++)
        added = bt_graph_connect_ports(graph->graph, graph->outputs->pdata[i],
                                       bt_component_sink_borrow_input_port_by_index_const(sink, i),
                                       NULL) == 0;
    return added;
}

static bool run(struct ctf_graph *graph, const GPtrArray *traces)
{
    bool all_ours = true;

    for (guint i = 0; i < traces->len; i++) {
        all_ours &= ctf_folder_is_export(traces->pdata[i]);
        if (!add_source(graph, traces->pdata[i]))
            return false;
    }
    return (all_ours || add_muxer(graph)) && add_sink(graph) &&
           bt_graph_run(graph->graph) == BT_GRAPH_RUN_STATUS_OK;
}

static bool find_plugin(const char *name, const bt_plugin **plugin, GError **error)
{
    return bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, plugin) ==
               BT_PLUGIN_FIND_STATUS_OK ||
           formats_fail(error, "libbabeltrace2's plugin \"%s\" is not installed", name);
}

bool ctf_graph_run(const char *path, ctf_message_handler *handler, void *context, GError **error)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    struct ctf_graph graph = {.outputs = outputs, .handler = handler, .context = context};

    find_traces(path, 0, traces);
    if (traces->len == 0)
        return formats_fail(error, "this folder is not a CTF trace: no file in or below it is "
                                   "named \"" CTF_METADATA_FILE "\"");
    for (guint i = 0; i < traces->len; i++)
        if (is_ctf_2(traces->pdata[i]))
            return formats_fail(error,
                                "this trace is in CTF 2, and only CTF 1.8 can be read; with LTTng, "
                                "record it again after `lttng create --trace-format=ctf-1.8`");
    g_setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", true);
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);

    bool ran =
        find_plugin("ctf", &graph.ctf, error) && find_plugin("utils", &graph.utilities, error) &&
        (((graph.graph = bt_graph_create(0)) && run(&graph, traces)) || fail_with_cause(error));
    bt_message_iterator_put_ref(graph.iterator);
    bt_graph_put_ref(graph.graph);
    bt_plugin_put_ref(graph.ctf);
    bt_plugin_put_ref(graph.utilities);
    return ran;
}
