#include "lakesync/jobs/address.h"
#include "unit/unit.h"

#define WORKSPACE "0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d"
#define ITEM "99999999-2222-4333-8444-55555555abcd"
#define PORTAL "https://app.fabric.microsoft.com/groups/" WORKSPACE
#define ONELAKE "onelake.dfs.fabric.microsoft.com"
#define HOST_IDS "ceircejceizuhbcekvkvkvkvku-huwbwcs7jzvuvdd5tyhrukz4ju"
#define SQL_HOST HOST_IDS ".datawarehouse.fabric.microsoft.com"

static void each_form_gives_its_workspace_item_and_table(void **state)
{
    static const struct {
        const char *text;
        struct address address;
    } cases[] = {
        {"prod/gold", {"prod", "gold", KIND_ITEM}},
        {" 'Sales & Ops / gold' ", {"Sales & Ops", "gold", KIND_ITEM}},
        {"100%25/gold/", {"100%25", "gold", KIND_ITEM}},
        {"prod/*", {"prod", "*", KIND_ITEM}},
        {"{0A1B2C3D-4E5F-4A6B-8C7D-9E0F1A2B3C4D}/" ITEM, {WORKSPACE, ITEM, KIND_ITEM}},
        {"/prod.Workspace/gold.Lakehouse", {"prod", "gold", KIND_LAKEHOUSE}},
        {"v1.2.workspace/a.Folder/gold.lakehouse/Files/x", {"v1.2", "gold", KIND_LAKEHOUSE}},
        {"prod.Workspace/crm.MirroredDatabase/Tables/dbo/a",
         {"prod", "crm", KIND_ITEM, {"dbo", "a"}}},
        {"prod.Workspace/gold.SQLEndpoint", {"prod", "gold", KIND_SQL_ENDPOINT}},
        {PORTAL "/lakehouses/" ITEM "?experience=a/b#c", {WORKSPACE, ITEM, KIND_LAKEHOUSE}},
        {"<" PORTAL "/mirroreddatabases/" ITEM "/more>", {WORKSPACE, ITEM, KIND_ITEM}},
        {PORTAL "/lakewarehouses/" ITEM, {WORKSPACE, ITEM, KIND_SQL_ENDPOINT}},
        {"app.powerbi.com/groups/" WORKSPACE "/mirroredwarehouses/" ITEM,
         {WORKSPACE, ITEM, KIND_SQL_ENDPOINT}},
        {"abfss://" WORKSPACE "@" ONELAKE "/" ITEM "/Tables", {WORKSPACE, ITEM, KIND_ITEM}},
        {"abfss://My%20Sales@westus-" ONELAKE "/gold.Lakehouse/Tables/sales/orders/part-0.parquet",
         {"My Sales", "gold", KIND_LAKEHOUSE, {"sales", "orders"}}},
        {"https://" ONELAKE "/My Sales/gold.Lakehouse/Tables/a.b/_delta_log/0.json?sig=x",
         {"My Sales", "gold", KIND_LAKEHOUSE, {NULL, "a.b"}}},
        {"https://0a1b.z0a.blob.fabric.microsoft.com/prod/" ITEM "/Tables/orders/year=2026",
         {"prod", ITEM, KIND_ITEM, {NULL, "orders"}}},
        {"abfss://Team #1@" ONELAKE "/gold.Lakehouse/Tables/orders#2",
         {"Team #1", "gold", KIND_LAKEHOUSE, {NULL, "orders#2"}}},
        {"https://" ONELAKE "/prod/gold.Lakehouse/Tables/paid?",
         {"prod", "gold", KIND_LAKEHOUSE, {NULL, "paid?"}}},
        {"prod/gold/Tables/a=b", {"prod", "gold", KIND_ITEM, {NULL, "a=b"}}},
        {"Data Source=" SQL_HOST ",1433;Initial Catalog=gold;", {WORKSPACE, "gold", KIND_ITEM}},
        {"Driver={ODBC 18};Server=tcp:" SQL_HOST ";Database={a;}}b};PWD={;Database=x/y}",
         {WORKSPACE, "a;}b", KIND_ITEM}},
        {"jdbc:sqlserver://" SQL_HOST ":1433;databaseName=" ITEM,
         {WORKSPACE, ITEM, KIND_SQL_ENDPOINT}},
        {HOST_IDS "-abc.z0a.datawarehouse.fabric.microsoft.com; database = gold",
         {WORKSPACE, "gold", KIND_ITEM}},
        {"Server=" HOST_IDS ".database.fabric.microsoft.com;Database=\"crm-" ITEM "\"",
         {WORKSPACE, ITEM, KIND_ITEM}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct address *wanted = &cases[i].address;
        struct address found;
        struct error err;
        if (!address_parse(*state, cases[i].text, &found, &err))
            fail_msg("%s: %s", cases[i].text, err.message);
        assert_true(address_is_meant(cases[i].text));
        assert_string_equal(found.workspace, wanted->workspace);
        assert_string_equal(found.item, wanted->item);
        assert_int_equal(found.kind, wanted->kind);
        assert_string_equal(text_or(found.table.schema, ""), text_or(wanted->table.schema, ""));
        assert_string_equal(text_or(found.table.name, ""), text_or(wanted->table.name, ""));
    }
}

static void a_refusal_names_the_cause_and_no_password(void **state)
{
    static const char *const cases[][2] = {
        {"gold", "both a workspace and an item"},
        {"prod/", "both a workspace and an item"},
        {"https://" ONELAKE, "both a workspace and an item"},
        {"prod/gold/orders", "only Tables or Files"},
        {"prod/gold/Tables/sys/tables", "system schema"},
        {"prod.Workspace/sales.Warehouse", "a warehouse"},
        {PORTAL "/warehouses/" ITEM, "a warehouse"},
        {PORTAL "/list?experience=power-bi", "names no item"},
        {"https://app.powerbi.com/groups/me/lakehouses/" ITEM, "My workspace"},
        {"https://me:hunter2@example.com/prod/gold", "neither"},
        {"://", "neither"},
        {"abfss://@" ONELAKE "/gold.Lakehouse", "one line of text"},
        {"abfss://a%0Ab@" ONELAKE "/gold.Lakehouse", "one line of text"},
        {"abfss://a%FF@" ONELAKE "/gold.Lakehouse", "one line of text"},
        {SQL_HOST, "add ;Database=NAME"},
        {"Server=" SQL_HOST ";Password=hunter2", "add ;Database=NAME"},
        {"Server=my-db.database.windows.net;Database=a;Password=hunter2", "not a SQL host"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        if (address_parse(*state, cases[i][0], &(struct address){0}, &err))
            fail_msg("%s was accepted", cases[i][0]);
        assert_contains(err.message, cases[i][1]);
        assert_null(strstr(err.message, "hunter2"));
    }
}

static void a_name_or_an_id_is_no_address(void **state)
{
    (void)state;
    static const char *const names[] = {"gold", "sql server", "my-data.v2", "a=b;c", "*", ITEM};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(address_is_meant(names[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_form_gives_its_workspace_item_and_table),
        TEST(a_refusal_names_the_cause_and_no_password),
        TEST(a_name_or_an_id_is_no_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
