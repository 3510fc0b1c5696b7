/* The checks of `lakesync doctor`. None changes anything, and each may count on what the checks
 * that it needs have left in `struct doctor`. */
#pragma once
#include "lakesync/cli/doctor_report.h"
#include "lakesync/cli/runtime.h"
#include "lakesync/fabric/catalog.h"

/* Starts zeroed but for the arena, the settings and the operands. */
struct doctor {
    struct arena *arena;
    const struct settings *settings; /* NULL if they are wrong, */
    const struct error *bad_setting; /* for this reason. */
    struct target_specs specs; /* At least one. Its workspace and its item are NULL unless given. */
    struct target target;      /* For the one that is being checked. */
    bool wants_sql;            /* --sql was given. */
    bool wants_test_alert;     /* --test-alert was given. */

    struct runtime runtime; /* On a store in memory. Close it at the end. */
    struct transport network;
    struct texts secrets; /* Redacted from upstream error messages. */
    struct items workspaces;
    struct item lakehouse;
    struct error endpoint_error;
};

typedef struct diagnosis doctor_check(struct doctor *doctor);

/* doctor_setup.c */
doctor_check doctor_check_settings;
doctor_check doctor_check_callers;
doctor_check doctor_check_identity;
doctor_check doctor_check_fabric_token;
doctor_check doctor_check_onelake_token;
doctor_check doctor_check_database_token;
doctor_check doctor_check_tenants;
doctor_check doctor_check_store;
bool doctor_wants_database_token(const struct doctor *doctor);
bool doctor_wants_tenants(const struct doctor *doctor);

/* doctor_alerts.c */
doctor_check doctor_check_alerts;
bool doctor_wants_alerts(const struct doctor *doctor);

/* doctor_access.c */
doctor_check doctor_check_fabric;
doctor_check doctor_check_workspace;
doctor_check doctor_check_role;
doctor_check doctor_check_lakehouse;
doctor_check doctor_check_endpoint;
doctor_check doctor_check_onelake;
doctor_check doctor_check_sql;
