#include "kernels/program/runner.h"

#include <string.h>

#include "kernels/program/builder.h"

Status task_plan(Task *task, const Lender *lender, Error *err)
{
    Program *program = &task->program;
    if (program->count)
        return STATUS_OK;
    if (program_init(program, lender->backend->has_device, &lender->limits, err))
        return err->status;
    program->work_ns = task->surveys_ns;
    return task->plan(task, err) ? err->status : program_lay_out(program, task->front_bytes, err);
}

void task_unplan(Task *task)
{
    program_release(&task->program);
    if (task->unplan)
        task->unplan(task);
}

void task_forget_pixels(Task *task, BufferId first)
{
    for (BufferId id = first; id < task->program.count; id++)
        if (task->program.entries[id].node.is_done)
            *task->program.entries[id].node.is_done = false;
}

/* A GPU's decoder takes more memory than the host's, so a program that is too large tries without. */
static bool decline_if_too_large(Task *task, const Need *most)
{
    const Program *program = &task->program;
    if (program->need.host_bytes <= most->host_bytes && program->need.slot_bytes <= most->slot_bytes)
        return false;
    bool has_learned = false;
    for (const Entry *entry = program->entries; entry < program->entries + program->count; entry++)
        if (entry->node.fact && entry->node.fact->kind == FACT_DECLINED)
            has_learned = entry->node.fact->is_known = true;
    task_forget_pixels(task, 0);
    return has_learned;
}

/* Nothing reads what a survey writes, so one program can make several. Any other fact spoils all that follows
 * its node, and moves the pixels of later decoders. */
static bool learn_facts(Task *task)
{
    const Program *program = &task->program;
    bool has_learned = false;
    for (BufferId id = 0; id < program->count; id++) {
        Fact *fact = program->entries[id].node.fact;
        if (!fact || !program_report(program, id)->has_fact)
            continue;
        has_learned = fact->is_known = true;
        memcpy(fact->found, program_report(program, id)->found, sizeof fact->found);
        if (fact->kind != FACT_SURVEY) {
            task_forget_pixels(task, id + 1);
            break;
        }
        task->surveys_ns = program->work_ns;
    }
    return has_learned;
}

static Status admit(Task *task, Lender *lender, Error *err)
{
    Program *program = &task->program;
    if ((lender->admit && lender->admit(lender, task, need_max(program->need, task->least_need), err)) ||
        task_plan(task, lender, err))
        return err->status;
    const Entry *tables = &program->entries[BUFFER_TABLES];
    if (program->tables && !program->place.host) /* A program's need is met once, so it never moves. */
        memcpy(lender->place.host + tables->offset, program->tables, tables->node.out_bytes);
    program->place = lender->place;
    memset(program_report(program, 0), 0, program->count * sizeof(Report));
    return STATUS_OK;
}

/* Runs the program to its end, or until it has learned something that calls for another. */
static Status attempt(Task *task, Lender *lender, bool is_last_frame, bool *has_learned, Error *err)
{
    const Program *program = &task->program;
    if (task_plan(task, lender, err))
        return err->status;
    if ((*has_learned = decline_if_too_large(task, &lender->most)))
        return STATUS_OK;
    if (admit(task, lender, err) || program_run_on_host(program, PHASE_BEFORE_SLOT, &lender->times, err))
        return err->status;
    if ((*has_learned = learn_facts(task)))
        return STATUS_OK;
    if (lender->run_in_slot ? lender->run_in_slot(lender, program, err)
                            : lender->backend->run(lender->stream, program, &lender->times, err))
        return err->status;
    if ((*has_learned = learn_facts(task)))
        return STATUS_OK;
    if (is_last_frame && lender->leave_slot)
        lender->leave_slot(lender);
    return program_run_on_host(program, PHASE_AFTER_SLOT, &lender->times, err);
}

Status task_run(Task *task, Lender *lender, Error *err)
{
    int frame_count = max_i32(task->frame_count, 1);
    for (int frame = 0; frame < frame_count; frame++) {
        if (frame && task->turn_to(task, frame, err))
            return err->status;
        for (bool has_learned = true; has_learned;) { /* Each fact is learned once, so this ends. */
            if (attempt(task, lender, frame + 1 == frame_count, &has_learned, err))
                return err->status;
            if (has_learned)
                task_unplan(task);
        }
    }
    return STATUS_OK;
}
