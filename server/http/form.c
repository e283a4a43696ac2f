#include "server/http/form.h"

#include "api/names.h"
#include "api/options.h"
#include "api/outputs.h"
#include "api/request_json.h"
#include "kernels/codecs/codec.h"
#include "server/engine/assets.h"
#include "server/http/multipart.h"

#include <string.h>

static bool is_named(const FormPart *part, const char *name)
{
    return part->name.size == strlen(name) && !memcmp(part->name.data, name, part->name.size);
}

/* Leaves content->data NULL if there is no such part. */
static Status find_part(const Form *form, const char *name, Bytes *content, Error *err)
{
    *content = (Bytes){0};
    for (int i = 0; i < form->count; i++) {
        if (!is_named(&form->parts[i], name))
            continue;
        if (content->data)
            return error_set(err, STATUS_BAD_REQUEST,
                             "the form has several parts named '%s'; send one per request", name);
        *content = form->parts[i].content;
    }
    return STATUS_OK;
}

/* `form` is NULL for any other body. Assets are the operator's, and are not listed. */
static Status refuse_missing_part(const Request *request, const Name *named, const Form *form, Error *err)
{
    Phrase known = names_before(request, named);
    for (int i = 0; form && i < form->count; i++)
        if (form->parts[i].is_file && form->parts[i].content.size && !is_named(&form->parts[i], "image"))
            phrase_add(&known, ", %s", word_quote(form->parts[i].name).text);
    error_set(err, STATUS_BAD_PIPELINE,
              "the request has no file in a form part named '%s', and the known names are image%s; name an "
              "image first with as:%s, or send it as in: curl -F image=@photo.jpg -F %s=@mark.png",
              named->name, known.text, named->name, named->name);
    return names_blame(named, err);
}

/* The steps could mean either image. */
static Status check_new_names(const Request *request, const Form *form, Error *err)
{
    for (const Name *given = request->names; given < request->names + request->name_count; given++) {
        bool is_taken = assets_have(given->name);
        for (int i = 0; form && i < form->count; i++)
            is_taken |= form->parts[i].is_file && is_named(&form->parts[i], given->name);
        if (is_taken) {
            error_set(err, STATUS_BAD_PIPELINE,
                      "the name '%s' is taken by a form part or an asset; choose another", given->name);
            return names_blame(given, err);
        }
    }
    return STATUS_OK;
}

static Status check_without_form(const Request *request, Error *err)
{
    for (int i = 0; i < request->part_count; i++)
        if (!assets_have(request->parts[i].name))
            return refuse_missing_part(request, &request->parts[i], NULL, err);
    return check_new_names(request, NULL, err);
}

Status form_check_declared(const char *content_type, Request *request, Error *err)
{
    if (names_resolve(request, err))
        return err->status;
    return multipart_is_declared(content_type) ? STATUS_OK : check_without_form(request, err);
}

static bool is_named_by_step(const FormPart *part, const Request *request)
{
    for (int i = 0; i < request->part_count; i++)
        if (is_named(part, request->parts[i].name))
            return true;
    return false;
}

/* Other fields belong to the caller's page, but these were meant to change the answer. */
static Status refuse_misplaced_field(const FormPart *part, Error *err)
{
    if (is_named(part, "steps"))
        return error_set(err, STATUS_BAD_REQUEST,
                         "the form has a field 'steps'; steps go in the path, as in /blur:2/sobel, or as "
                         "JSON in a field named 'pipeline'");
    const char *option = options_refuse_as_field(part->name);
    if (!option)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_REQUEST,
                     "the form has a field '%s'; options go in the query, as in /v1/%s?%s=VALUE", option,
                     route_names[options_route_of(part->name)], option);
}

static bool holds_json(const FormPart *part, const Request *request)
{
    return is_named(part, "pipeline") || (request->route == ROUTE_MULTI && is_named(part, "outputs"));
}

static bool is_file(const FormPart *part)
{
    return part->is_file;
}

/* With a limit of no pixels the probe stops at the header. */
static bool holds_image(const FormPart *part)
{
    Picture picture;
    Error err;
    picture_probe(part->content, &(DecodeOptions){0}, &picture, &err);
    picture_release(&picture);
    return picture.codec != NULL;
}

/* Counts the parts that pass `test` and have no other use, and puts the last in `image`. Empty ones do not
 * count, because a browser sends a file input that was left empty as a file of no bytes. */
static int count_candidates(const Form *form, const Request *request, bool (*test)(const FormPart *),
                            Bytes *image)
{
    int count = 0;
    for (const FormPart *part = form->parts; part < form->parts + form->count; part++)
        if (part->content.size && !holds_json(part, request) && !is_named_by_step(part, request) &&
            test(part)) {
            *image = part->content;
            count++;
        }
    return count;
}

static Status find_image(const Form *form, const Request *request, Bytes *image, Error *err)
{
    if (find_part(form, "image", image, err))
        return err->status;
    if (!image->data && count_candidates(form, request, is_file, image) != 1 &&
        count_candidates(form, request, holds_image, image) != 1 && image->data)
        return error_set(err, STATUS_NO_IMAGE,
                         "the form has several files; name the one to work on 'image', as in: curl -F "
                         "image=@photo.jpg");
    if (!image->size)
        return error_set(err, STATUS_NO_IMAGE,
                         "the form has no image, or an empty one; send it as in: curl -F image=@photo.jpg "
                         "(note the @)");
    return STATUS_OK;
}

static Status read_json_fields(const Form *form, Request *request, Error *err)
{
    for (const FormPart *part = form->parts; request->is_signed && part < form->parts + form->count; part++)
        if (is_named(part, "pipeline") || is_named(part, "outputs"))
            return error_set(
                err, STATUS_UNAUTHORIZED,
                "a signed link or a preset grants only its own steps; leave out the form field '%.*s'",
                (int)part->name.size, part->name.data);
    Bytes pipeline = {0}, outputs = {0};
    if ((request->route != ROUTE_INFO && find_part(form, "pipeline", &pipeline, err)) ||
        (request->route == ROUTE_MULTI && find_part(form, "outputs", &outputs, err)))
        return err->status;
    if (outputs.size)
        request_drop_outputs(request);
    if (pipeline.data && (pipeline.size || !request->step_count) &&
        request_parse_json(request, pipeline, err))
        return err->status;
    return outputs.size ? outputs_parse_json(request, outputs, err) : STATUS_OK;
}

Status form_unpack(const char *content_type, Bytes body, Request *request, Bytes files[REQUEST_MAX_FILES],
                   Error *err)
{
    if (!body.size)
        return error_set(err, STATUS_NO_IMAGE,
                         "the body is empty; send the image as in: curl --data-binary @photo.jpg");
    if (!multipart_is_form(content_type, body)) {
        files[0] = body;
        return check_without_form(request, err);
    }
    Form form;
    if (multipart_parse(content_type, body, &form, err) || read_json_fields(&form, request, err) ||
        names_resolve(request, err) || check_new_names(request, &form, err))
        return err->status;
    for (int i = 0; i < form.count; i++)
        if (!form.parts[i].is_file && !is_named_by_step(&form.parts[i], request) &&
            refuse_misplaced_field(&form.parts[i], err))
            return err->status;
    for (int i = 0; i < request->part_count; i++) {
        bool is_asset = assets_have(request->parts[i].name);
        if (!(is_asset && request->is_signed) && find_part(&form, request->parts[i].name, &files[1 + i], err))
            return err->status;
        if (!files[1 + i].size && !is_asset)
            return refuse_missing_part(request, &request->parts[i], &form, err);
    }
    return find_image(&form, request, files, err);
}
