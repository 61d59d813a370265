/* The options and the output file of the commands that draw. */
#include "cli/output/picture_file.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "cli/output/result_file.h"
#include "viewer/graph/caption.h"
#include "viewer/html/html.h"
#include "viewer/svg/svg.h"

#define DEFAULT_WIDTH_PX     1200
#define DEFAULT_MIN_FRAME_PX 0.1

#define AT(member) offsetof(struct picture_options, member)

const struct option_spec picture_option_specs[] = {
    {0, "format", OPTION_TEXT, AT(format), "svg|html", "whatever the output's extension says"},
    {0, "title", OPTION_TEXT, AT(title), "TEXT", "the heading (default: what was recorded)"},
    {0, "icicle", OPTION_FLAG, AT(icicle), NULL, "put the root at the top"},
    {0, "inverted", OPTION_FLAG, AT(inverted), NULL,
     "start from the functions that ran, with their callers below"},
    {0, "width", OPTION_COUNT, AT(width), "PIXELS", "of an SVG (default: 1200)"},
    {0, "min-width", OPTION_TEXT, AT(min_width), "PIXELS",
     "leave narrower frames out of an SVG (default: 0.1)"},
    {0},
};

static struct error *choose_format(const char *format, const char *path, bool *is_svg)
{
    const char *dot = strrchr(text_base_name(path), '.');
    const char *name = format ? format : strcmp(path, "-") == 0 ? "svg" : dot ? dot + 1 : "";
    *is_svg = strcasecmp(name, "svg") == 0;
    if (*is_svg || strcasecmp(name, "html") == 0 || strcasecmp(name, "htm") == 0)
        return NULL;
    if (format)
        return error_usage("--format is svg or html, not '%s'", format);
    return error_hint(error_usage("cannot tell what to draw from the name '%s'", path),
                      "end it in .html or .svg, or give --format");
}

static struct error *read_sizes(const struct picture_options *options, struct picture *picture)
{
    uint64_t width = options->width.given ? options->width.value : DEFAULT_WIDTH_PX;
    if (width < SVG_MIN_WIDTH_PX || width > SVG_MAX_WIDTH_PX)
        return error_usage("--width must be from %d to %d pixels", SVG_MIN_WIDTH_PX,
                           SVG_MAX_WIDTH_PX);
    picture->width_px = (unsigned)width;
    picture->min_frame_px = DEFAULT_MIN_FRAME_PX;
    if (!options->min_width)
        return NULL;
    char *end;
    picture->min_frame_px = strtod(options->min_width, &end);
    if (end == options->min_width || *end || !isfinite(picture->min_frame_px) ||
        picture->min_frame_px < 0)
        return error_usage("--min-width takes pixels, such as 0 or 0.5, not '%s'",
                           options->min_width);
    return NULL;
}

struct error *picture_file_open(struct picture_file *file, const struct picture_options *options,
                                const char *path, const struct option_list *inputs)
{
    file->picture = (struct picture){.title = options->title,
                                     .icicle = options->icicle || options->inverted,
                                     .inverted = options->inverted};
    TRY(choose_format(options->format, path, &file->is_svg));
    TRY(read_sizes(options, &file->picture));
    return result_file_open(&file->output, path, inputs);
}

struct error *picture_file_commit(struct picture_file *file)
{
    struct picture picture = file->picture;
    AUTO_BUFFER struct buffer title = {0};
    if (picture.comparison) {
        caption_files(picture.graph, LAYER_BEFORE, &title);
        buffer_append_text(&title, " → ");
        caption_files(picture.graph, LAYER_AFTER, &title);
    } else {
        caption_subject(picture.graph, picture.layer, &title);
    }
    if (!picture.title)
        picture.title = buffer_text(&title);

    if (file->is_svg)
        svg_write(&picture, file->output.stream);
    else
        TRY(html_write(&picture, file->output.stream));
    return output_file_commit(&file->output);
}

void picture_file_deinit(struct picture_file *file)
{
    output_file_deinit(&file->output);
}
