/* Steps that treat samples as numbers: formulas, floats and bands. */
#include "kernels/passes/formula/calc.h"
#include "kernels/ops/formula.h"
#include "kernels/ops/op.h"
#include "kernels/passes/formula/bands.h"

static const Param calc_params[] = {
    {.name = "formulas",
     .type = PARAM_FORMULAS,
     .required = true,
     .example = "(255*pow(x/255,0.8))",
     .help =
         "One formula for all colour channels, or two to four that give a channel each. x is the image, and "
         "x.r its red; other names are named images, parts or assets."},
    {0},
};

/* What the formulas of a step are being fitted to. */
typedef struct {
    const Formulas *formulas;
    Shape in[NODE_MAX_INPUTS], out;
} Binding;

static bool is_bare(Instruction instruction)
{
    return instruction.source == FROM_IMAGE && instruction.channel == PICK_BARE;
}

static Shape result_shape(const Formulas *formulas, Shape image)
{
    for (int at = 0; formulas->count == 1 && at < formulas->ends[0]; at++)
        if (is_bare(formulas->code[at]))
            return image;
    image.channels = formulas->count > 1 ? formulas->count : 1 + shape_has_alpha(image);
    return image;
}

/* These two give the index of a channel of `in`, or -1 if it has none such. */
static int picked_channel(int pick, Shape in)
{
    if (pick < PICK_RED)
        return pick < in.channels ? pick : -1;
    if (pick == PICK_ALPHA)
        return shape_has_alpha(in) || in.channels == 4 ? in.channels - 1 : -1;
    return shape_colours(in) == 1 ? 0 : pick - PICK_RED < shape_colours(in) ? pick - PICK_RED : -1;
}

static int bare_channel(int channel, Shape in, Shape out)
{
    if (channel >= shape_colours(out))
        return picked_channel(PICK_ALPHA, in);
    if (shape_colours(in) == 1)
        return 0;
    return shape_colours(out) > 1 ? picked_channel(channel, in) : -1;
}

static Status bind(const Binding *binding, int channel, Instruction *instruction, Error *err)
{
    if (instruction->source == FROM_WIDTH || instruction->source == FROM_HEIGHT) {
        instruction->number =
            (float)(instruction->source == FROM_WIDTH ? binding->out.width : binding->out.height);
        instruction->source = FROM_NUMBER;
    }
    if (instruction->source != FROM_IMAGE)
        return STATUS_OK;
    const char *name = instruction->image ? binding->formulas->names[instruction->image - 1] : "x";
    Shape in = binding->in[instruction->image];
    int index = is_bare(*instruction) ? bare_channel(channel, in, binding->out)
                                      : picked_channel(instruction->channel, in);
    if (index < 0 && is_bare(*instruction))
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the result has %d channel%s and %s has %d, so it is not clear which a bare %s is; "
                         "pick one, as in %s.0",
                         binding->out.channels, binding->out.channels > 1 ? "s" : "", name, in.channels, name,
                         name);
    if (index < 0)
        return error_set(err, STATUS_CANNOT_APPLY, "there is no %s.%c: %s has %d channel%s", name,
                         "0123rgba"[instruction->channel], name, in.channels, in.channels > 1 ? "s" : "");
    instruction->channel = index;
    return STATUS_OK;
}

static bool is_flat(const Binding *binding)
{
    const Formulas *formulas = binding->formulas;
    for (const Instruction *at = formulas->code; at < formulas->code + formulas->ends[0]; at++)
        if (at->source == FROM_COLUMN ||
            (at->source == FROM_IMAGE &&
             (!is_bare(*at) || binding->in[at->image].channels != binding->out.channels ||
              shape_has_alpha(binding->in[at->image]))))
            return false;
    return formulas->count == 1 && !shape_has_alpha(binding->out);
}

/* One formula serves each colour channel, and alpha is copied. */
static Status write_code(const Binding *binding, Instruction *code, Calc *calc, Error *err)
{
    const Formulas *formulas = binding->formulas;
    for (int channel = 0; channel < (calc->is_flat ? 1 : binding->out.channels); channel++) {
        int formula = formulas->count > 1 ? channel : 0;
        bool is_copied = formulas->count == 1 && channel == shape_colours(binding->out);
        if (is_copied)
            code[calc->length++] =
                (Instruction){.source = FROM_IMAGE, .channel = binding->in[0].channels - 1};
        for (int at = formula ? formulas->ends[formula - 1] : 0; !is_copied && at < formulas->ends[formula];
             at++) {
            code[calc->length] = formulas->code[at];
            if (bind(binding, channel, &code[calc->length++], err))
                return err->status;
        }
        code[calc->length++] = (Instruction){CALC_END};
    }
    return STATUS_OK;
}

/* Drops each load of the channel that the operand still holds. */
static void drop_reloads(Instruction *code, int length)
{
    Instruction held = {0};
    for (Instruction *at = code; at < code + length; at++) {
        if (at->source == FROM_IMAGE && held.source == FROM_IMAGE && at->image == held.image &&
            at->channel == held.channel)
            at->source = FROM_NOWHERE;
        else if (at->source != FROM_NOWHERE)
            held = *at;
    }
}

static Status calc_plan(const Value *args, Cursor *cursor, Error *err)
{
    const Formulas *formulas = args[0].formulas;
    Binding binding = {formulas, {cursor->out}, result_shape(formulas, cursor->out)};
    Node pass = {.out = binding.out};
    for (int i = 0; i < formulas->name_count; i++) {
        const Cursor *part = &cursor->parts[formulas->parts[i]];
        if (part->out.width != pass.out.width || part->out.height != pass.out.height)
            return error_set(err, STATUS_CANNOT_APPLY,
                             "%s is %dx%d and the image at this step %dx%d; they must be the same size",
                             formulas->names[i], part->out.width, part->out.height, pass.out.width,
                             pass.out.height);
        if (plan_require_depth(part, SAMPLE_F32, "a formula", err))
            return err->status;
        binding.in[i + 1] = part->out;
        pass.in[i + 1] = part->image;
    }
    Calc calc = {.is_flat = is_flat(&binding)};
    size_t most = ((size_t)formulas->ends[formulas->count - 1] + 1) * pass.out.channels;
    if (plan_add_table(cursor, most * sizeof(Instruction), &calc.code, err) ||
        write_code(&binding, (Instruction *)plan_table(cursor, calc.code), &calc, err))
        return err->status;
    drop_reloads((Instruction *)plan_table(cursor, calc.code), calc.length);
    return calc_append(cursor, pass, calc, err);
}

static Status float_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return calc_append_floats(cursor, err);
}

static const Param bands_params[] = {
    {.name = "bands",
     .type = PARAM_LIST,
     .min = 0,
     .max = IMAGE_MAX_BANDS - 1,
     .required = true,
     .example = "2,1,0",
     .help = "One to four bands, counted from 0."},
    {0},
};

static Status bands_check(const Value *args, Error *err)
{
    if (args[0].list_count > 4)
        return error_set(err, STATUS_BAD_PIPELINE, "an image has 1 to 4 channels, and these are %d bands",
                         args[0].list_count);
    for (int i = 0; i < args[0].list_count; i++)
        if (args[0].list[i] != (int)args[0].list[i])
            return error_set(err, STATUS_BAD_PIPELINE, "bands must be whole numbers, not %g",
                             args[0].list[i]);
    return STATUS_OK;
}

static Status bands_plan(const Value *args, Cursor *cursor, Error *err)
{
    Bands bands = {{0}};
    for (int i = 0; i < args[0].list_count; i++)
        bands.picked[i] = (int)args[0].list[i];
    return bands_append(cursor, bands, args[0].list_count, err);
}

static const Param project_params[] = {
    {.name = "part",
     .type = PARAM_PART,
     .required = true,
     .example = "basis",
     .help = "The matrix: an array with a row for each of the image's bands, and 1 to 4 columns."},
    {0},
};

static Status project_plan(const Value *args, Cursor *cursor, Error *err)
{
    const Cursor *matrix = &cursor->parts[args[0].part];
    Shape shape = matrix->out;
    if (shape.height != cursor->out.channels || shape.width > 4 || shape.channels > 1)
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "the image has %d bands, so the matrix must be an array of shape (%d, 1) to (%d, 4); "
            "%s has %d rows of %d numbers",
            cursor->out.channels, cursor->out.channels, cursor->out.channels, args[0].text, shape.height,
            shape.width * shape.channels);
    return bands_append_projection(cursor, matrix, err);
}

const Op ops_calc[] = {
    {"calc", "Work out each pixel by a formula, in float32. The result has the image's depth.", calc_params,
     calc_plan, .depths = DEPTHS_ALL},
    {"float", "Go on in float32 with the same numbers. Alpha becomes a channel like the others.", NULL,
     float_plan, .depths = DEPTHS_ALL},
    {"bands", "Keep one to four bands. As the first step it reads a TIFF or an array of up to 256.",
     bands_params, bands_plan, bands_check, DEPTHS_ALL, .takes_bands = true},
    {"project",
     "Multiply each pixel's bands by a matrix, giving floats. As the first step it reads up to 256 bands.",
     project_params, project_plan, .depths = DEPTHS_ALL, .mixes_depths = true, .takes_bands = true,
     .names_numbers = true},
    {0},
};
