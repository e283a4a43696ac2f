/* Recursive descent into a tree of terms, and from that to instructions. */
#include "kernels/ops/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    int arguments;     /* 0 for a value */
    CalcOp op, second; /* the latter takes the former's result and the third argument */
    CalcSource source; /* of a value */
} Word;

static const Word words[] = {
    {"x", .source = FROM_IMAGE},
    {"col", .source = FROM_COLUMN},
    {"row", .source = FROM_ROW},
    {"width", .source = FROM_WIDTH},
    {"height", .source = FROM_HEIGHT},
    {"abs", 1, CALC_ABS},
    {"sqrt", 1, CALC_SQRT},
    {"exp", 1, CALC_EXP},
    {"log", 1, CALC_LOG},
    {"floor", 1, CALC_FLOOR},
    {"round", 1, CALC_ROUND},
    {"sin", 1, CALC_SIN},
    {"cos", 1, CALC_COS},
    {"min", 2, CALC_MIN},
    {"max", 2, CALC_MAX},
    {"pow", 2, CALC_POW},
    {"hypot", 2, CALC_HYPOT},
    {"atan2", 2, CALC_ATAN2},
    {"clamp", 3, CALC_MAX, CALC_MIN},
    {"if", 3, CALC_THEN, CALC_ELSE},
};

typedef struct {
    const char *sign; /* before any sign that it starts with */
    int precedence;
    CalcOp op;
    bool is_mirrored;
} Operator;

static const Operator operators[] = {
    {"==", 1, CALC_EQUAL},   {"!=", 1, CALC_UNEQUAL},
    {"<=", 2, CALC_AT_MOST}, {">=", 2, CALC_AT_MOST, true},
    {"<", 2, CALC_LESS},     {">", 2, CALC_LESS, true},
    {"+", 3, CALC_ADD},      {"-", 3, CALC_SUBTRACT},
    {"*", 4, CALC_MULTIPLY}, {"/", 4, CALC_DIVIDE},
};

typedef struct Term {
    Instruction instruction;   /* CALC_TAKE for an operand */
    struct Term *left, *right; /* an operation has the first, or both */
    int stack_depth;           /* that working it out needs */
} Term;

/* A function that returns NULL or false has filled in `err`. */
typedef struct {
    Formulas *formulas;
    Bytes text;
    size_t at;
    int level;
    Term *unused;
    Error *err;
} Parser;

static const Word *find_word(const char *name)
{
    for (const Word *word = words; word < words + sizeof words / sizeof *words; word++)
        if (!strcmp(word->name, name))
            return word;
    return NULL;
}

bool formula_reserves(const char *word)
{
    return find_word(word);
}

__attribute__((format(printf, 2, 3))) static Term *refuse(const Parser *parser, const char *format, ...)
{
    char cause[256];
    va_list args;
    va_start(args, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): a false alarm when several files are checked
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    bool follows_space = parser->at && parser->text.data[parser->at - 1] == ' ';
    error_set(parser->err, STATUS_BAD_PIPELINE, "formula %d, at position %zu: %s%s",
              parser->formulas->count + 1, parser->at + 1, cause,
              follows_space ? "; in a query or a signed link + stands for a space, so write it as %2B" : "");
    return NULL;
}

/* 0 at the end. */
static int peek(const Parser *parser)
{
    return parser->at < parser->text.size ? parser->text.data[parser->at] : 0;
}

static void skip(Parser *parser, int (*is_skipped)(int))
{
    while (is_skipped(peek(parser)))
        parser->at++;
}

static bool sees(Parser *parser, const char *sign)
{
    skip(parser, isspace);
    return parser->text.size - parser->at >= strlen(sign) &&
           !memcmp(parser->text.data + parser->at, sign, strlen(sign));
}

static bool take(Parser *parser, const char *sign)
{
    bool is_there = sees(parser, sign);
    parser->at += is_there ? strlen(sign) : 0;
    return is_there;
}

static Term *refuse_unexpected(const Parser *parser, const char *wanted)
{
    if (parser->at == parser->text.size)
        return refuse(parser, "it ends where %s should come", wanted);
    if (peek(parser) == '^')
        return refuse(parser, "there is no '^'; write a power as pow(x,2)");
    return refuse(parser, isgraph(peek(parser)) ? "expected %s, not '%c'" : "expected %s, not the byte %d",
                  wanted, peek(parser));
}

/* Before the operation's operands are read, so that it bounds the recursion and the terms. */
static bool count_operations(Parser *parser)
{
    return ++parser->formulas->operations <= FORMULA_MAX_OPERATIONS ||
           refuse(
               parser,
               "a step may have %d operations; name a part of the work with `as`, and go on in another calc",
               FORMULA_MAX_OPERATIONS);
}

static Term *add_operand(Parser *parser, Instruction instruction)
{
    *parser->unused = (Term){instruction};
    return parser->unused++;
}

static Term *add_number(Parser *parser, float number)
{
    return add_operand(parser, (Instruction){.source = FROM_NUMBER, .number = number});
}

static bool is_number(const Term *term)
{
    return !term->left && term->instruction.source == FROM_NUMBER;
}

/* `right` may be NULL. An operand needs no place on the stack, since an instruction can fetch it. */
static Term *add_operation(Parser *parser, CalcOp op, Term *left, Term *right)
{
    if (op == CALC_POW && is_number(right) && right->instruction.number == 2)
        op = CALC_SQUARE, right = NULL;
    int depth = right ? max_i32(left->stack_depth, right->stack_depth) : left->stack_depth;
    depth += right && left->left && right->left && left->stack_depth == right->stack_depth;
    *parser->unused = (Term){{op}, left, right, depth};
    return parser->unused++;
}

static Term *parse_expression(Parser *parser, int precedence);

static int is_in_name(int letter)
{
    return isalnum(letter) || letter == '_';
}

/* Copies what was read since `start`. */
static bool copy_token(Parser *parser, size_t start, char token[FORMULA_MAX_NAME + 1])
{
    size_t length = parser->at - start;
    if (length > FORMULA_MAX_NAME) {
        parser->at = start;
        return refuse(parser, "a name or a number may have %d characters", FORMULA_MAX_NAME);
    }
    *(char *)mempcpy(token, parser->text.data + start, length) = 0;
    return true;
}

static int is_in_digits(int letter)
{
    return isdigit(letter) || letter == '.';
}

static Term *parse_number(Parser *parser)
{
    char digits[FORMULA_MAX_NAME + 1], *end;
    size_t start = parser->at;
    skip(parser, is_in_digits);
    if (tolower(peek(parser)) == 'e') {
        parser->at++;
        parser->at += peek(parser) == '+' || peek(parser) == '-' || peek(parser) == ' ';
        skip(parser, isdigit);
    }
    if (!copy_token(parser, start, digits))
        return NULL;
    float number = strtof(digits, &end);
    if (!*end && isfinite(number))
        return add_number(parser, number);
    const char *space = strchr(digits, ' ');
    parser->at = start + (space ? space + 1 - digits : 0);
    return refuse(parser, "'%s' is not a number that float32 holds", digits);
}

/* After the opening parenthesis. Without a function it holds one expression. */
static Term *parse_enclosed(Parser *parser, const Word *function)
{
    Term *term = NULL;
    if (++parser->level > FORMULA_MAX_LEVELS)
        return refuse(parser, "parentheses may be %d levels deep", FORMULA_MAX_LEVELS);
    for (int i = 0, count = function ? function->arguments : 1; i < count; i++) {
        Term *argument = parse_expression(parser, 0);
        if (!argument)
            return NULL;
        if (function && sees(parser, i + 1 < count ? ")" : ","))
            return refuse(parser, "%s takes %d argument%s", function->name, count, count > 1 ? "s" : "");
        if (!take(parser, i + 1 < count ? "," : ")"))
            return refuse_unexpected(parser, i + 1 < count ? "an operator or ','" : "an operator or ')'");
        term = i ? add_operation(parser, i == 1 ? function->op : function->second, term, argument) : argument;
    }
    parser->level--;
    return function && function->arguments == 1 ? add_operation(parser, function->op, term, NULL) : term;
}

/* `name` is NULL for x. */
static Term *parse_image(Parser *parser, const char *name)
{
    static const char channels[] = "0123rgba";
    Formulas *formulas = parser->formulas;
    int index = 0, channel = PICK_BARE;
    while (name && index < formulas->name_count && strcmp(formulas->names[index], name) != 0)
        index++;
    bool is_new = name ? index == formulas->name_count : !formulas->names_x;
    if (is_new && formulas->name_count + formulas->names_x == FORMULA_MAX_IMAGES)
        return refuse(parser, "a step may read %d images, and %s is one more", FORMULA_MAX_IMAGES,
                      name ? name : "x");
    if (name && is_new)
        snprintf(formulas->names[formulas->name_count++], sizeof formulas->names[0], "%s", name);
    formulas->names_x |= !name;
    if (peek(parser) == '.') {
        parser->at++;
        const char *letter = memchr(channels, peek(parser), PICK_BARE);
        if (!letter)
            return refuse_unexpected(parser, "a channel: r, g, b, a or 0 to 3");
        parser->at++;
        channel = (int)(letter - channels);
    }
    return add_operand(
        parser, (Instruction){.source = FROM_IMAGE, .image = name ? index + 1 : 0, .channel = channel});
}

static Term *parse_name(Parser *parser)
{
    char name[FORMULA_MAX_NAME + 1];
    size_t start = parser->at;
    skip(parser, is_in_name);
    if (!copy_token(parser, start, name))
        return NULL;
    const Word *word = find_word(name);
    if (word && word->arguments) {
        if (!take(parser, "("))
            return refuse_unexpected(parser, "the function's '('");
        return count_operations(parser) ? parse_enclosed(parser, word) : NULL;
    }
    if (!word && peek(parser) == '(') {
        parser->at = start;
        return refuse(parser,
                      "there is no function %s; there are abs, min, max, clamp, sqrt, pow, exp, log, floor, "
                      "round, hypot, sin, cos, atan2 and if",
                      name);
    }
    if (word && word->source != FROM_IMAGE)
        return add_operand(parser, (Instruction){.source = word->source});
    return parse_image(parser, word ? NULL : name);
}

static Term *parse_factor(Parser *parser)
{
    if (take(parser, "-")) {
        Term *term = count_operations(parser) ? parse_factor(parser) : NULL;
        if (term && is_number(term))
            term->instruction.number = -term->instruction.number;
        else if (term)
            term = add_operation(parser, CALC_MULTIPLY, term, add_number(parser, -1));
        return term;
    }
    if (take(parser, "("))
        return parse_enclosed(parser, NULL);
    if (is_in_digits(peek(parser)))
        return parse_number(parser);
    return isalpha(peek(parser)) ? parse_name(parser) : refuse_unexpected(parser, "a number, a name or '('");
}

static const Operator *next_operator(Parser *parser)
{
    for (const Operator *next = operators; next < operators + sizeof operators / sizeof *operators; next++)
        if (sees(parser, next->sign))
            return next;
    return NULL;
}

/* Takes the operators that bind more tightly than `precedence`. */
static Term *parse_expression(Parser *parser, int precedence)
{
    Term *left = parse_factor(parser);
    for (const Operator *next; left && (next = next_operator(parser)) && next->precedence > precedence;) {
        Term *right = count_operations(parser) && take(parser, next->sign)
                          ? parse_expression(parser, next->precedence)
                          : NULL;
        if (!right)
            return NULL;
        left = next->is_mirrored ? add_operation(parser, next->op, right, left)
                                 : add_operation(parser, next->op, left, right);
    }
    return left;
}

/* These two give the work to the last instruction if they can, and return the code's new end. */
static Instruction *emit_scale(Instruction *end, float scale)
{
    if (end[-1].scales || end[-1].offsets)
        *end++ = (Instruction){CALC_KEEP};
    end[-1].scales = true;
    end[-1].scale = scale;
    return end;
}

static Instruction *emit_offset(Instruction *end, float offset)
{
    if (end[-1].offsets)
        *end++ = (Instruction){CALC_KEEP};
    end[-1].offsets = true;
    end[-1].offset = offset;
    return end;
}

/* `fetch` gives the op's right operand and the accumulator holds the left one, unless `is_reversed`. */
static Instruction *emit_operation(Instruction *end, CalcOp op, Instruction fetch, bool is_reversed)
{
    if (fetch.source == FROM_NUMBER && op == CALC_MULTIPLY)
        return emit_scale(end, fetch.number);
    if (fetch.source == FROM_NUMBER && op == CALC_ADD)
        return emit_offset(end, fetch.number);
    if (fetch.source == FROM_NUMBER && op == CALC_SUBTRACT)
        return is_reversed ? emit_offset(emit_scale(end, -1), fetch.number) : emit_offset(end, -fetch.number);
    fetch.op = op + (is_reversed && op >= CALC_SUBTRACT ? CALC_REVERSED : 0);
    *end = fetch;
    return end + 1;
}

/* Writes instructions that leave the term in the accumulator, and returns their end. With `pushes`, they
 * first put the accumulator on the stack. The order is Sethi and Ullman's, which needs the least stack. */
static Instruction *emit(Instruction *end, const Term *term, bool pushes)
{
    const Term *left = term->left, *right = term->right;
    CalcOp op = term->instruction.op;
    if (!right) {
        end = left ? emit(end, left, pushes) : end;
        *end = term->instruction;
        end->pushes = pushes && !left;
        return end + 1;
    }
    bool starts_right = right->left ? !left->left || right->stack_depth > left->stack_depth
                                    : is_number(left) && op <= CALC_SUBTRACT;
    const Term *second = starts_right ? left : right;
    end = emit(end, starts_right ? right : left, pushes);
    if (!second->left)
        return emit_operation(end, op, second->instruction, starts_right);
    return emit_operation(emit(end, second, true), op, (Instruction){.source = FROM_STACK}, !starts_right);
}

Status formulas_add(Formulas *formulas, Bytes text, Error *err)
{
    Term terms[FORMULA_MAX_TERMS];
    Parser parser = {formulas, text, .err = err};
    do {
        if (formulas->count == 4)
            return error_set(err, STATUS_BAD_PIPELINE,
                             "an image has at most 4 channels, so give at most 4 formulas");
        parser.unused = terms;
        parser.level =
            sees(&parser, "(") ? -1 : 0; /* A path needs the outer parentheses, so they are free. */
        const Term *formula = parse_expression(&parser, 0);
        if (formula && !sees(&parser, ",") && parser.at < text.size)
            formula = refuse_unexpected(&parser, "an operator");
        if (!formula)
            return err->status;
        Instruction *start = formulas->code + (formulas->count ? formulas->ends[formulas->count - 1] : 0);
        formulas->ends[formulas->count++] = (int)(emit(start, formula, false) - formulas->code);
    } while (take(&parser, ","));
    return STATUS_OK;
}
