#include "lakesync/tables/problem.h"

static const struct field problem_fields[] = {
    FIELD("code", struct problem, code),
    FIELD("message", struct problem, message),
    FIELD("hint", struct problem, hint),
    FIELD("_was_credential", struct problem, was_credential),
};
const struct shape problem_shape = SHAPE(struct problem, problem_fields);

static const struct field remark_fields[] = {
    FIELD("code", struct problem, code),
    FIELD("message", struct problem, message),
};
const struct shape remark_shape = SHAPE(struct problem, remark_fields);

struct problem problem_from_error(struct arena *arena, const struct error *err)
{
    return (struct problem){
        .code = error_code_name(err->code),
        .message = *err->request_id
                       ? text_format(arena, "%s (request id %s)", err->message, err->request_id)
                       : text_copy(arena, err->message),
        .hint = err->hint,
        .was_credential = err->was_credential,
    };
}

struct problem problem_from_fault(struct arena *arena, const struct error *err)
{
    struct problem problem = problem_from_error(arena, err);
    problem.code = text_copy(arena, text_or(err->cause, problem.code));
    return problem;
}

bool problem_is_credential(const struct problem *problem)
{
    return problem->was_credential ||
           text_equal(problem->code, error_code_name(ERROR_CREDENTIAL_REJECTED));
}
