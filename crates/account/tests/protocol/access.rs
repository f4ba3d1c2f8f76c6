//! The fixes that come with a refusal, and the roles that the page is offered.

use lagline_views::Request;

use crate::{Lab, ask};

#[test]
fn fixes_take_a_new_role_all_the_way_to_a_dynamic_table() {
    let mut lab = Lab::with(
        "CREATE TABLE orders (cents INT) CHANGE_TRACKING = TRUE;
         INSERT INTO orders VALUES (5);
         CREATE FUNCTION twice(n INT) RETURNS INT IMMUTABLE AS 'n * 2'",
    );
    lab.0.set_fixing(true);
    let outcome = lab.run(
        r#"USE ROLE "New role";
           CREATE DYNAMIC TABLE doubled TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
             AS SELECT twice(cents) AS cents FROM orders;
           SELECT CURRENT_ROLE() || ' ' || cents FROM doubled"#,
    );
    assert_eq!(outcome.rows, Some(vec![vec![Some("New role 10".to_owned())]]));
}

#[test]
fn the_fix_of_a_failed_refresh_grants_to_the_owner_and_returns_to_the_callers_role() {
    let mut lab = Lab::with("CREATE TABLE orders (cents INT) CHANGE_TRACKING = TRUE");
    lab.0.set_fixing(true);
    lab.run(
        "USE ROLE maker;
         CREATE DYNAMIC TABLE copied TARGET_LAG = '1 hour' WAREHOUSE = compute_wh
           AS SELECT cents FROM orders;
         GRANT OPERATE ON DYNAMIC TABLE copied TO ROLE pilot;
         USE ROLE pilot;
         USE SCHEMA playground.public;
         USE ROLE ACCOUNTADMIN;
         REVOKE SELECT ON TABLE orders FROM ROLE maker;
         USE ROLE pilot",
    );
    lab.0.set_fixing(false);
    let error = lab.error("ALTER DYNAMIC TABLE copied REFRESH");
    assert_eq!(error.code.as_deref(), Some("002037"));
    assert_eq!(
        error.fixes[0].edits[0].text,
        "USE ROLE ACCOUNTADMIN;\nGRANT SELECT ON TABLE PLAYGROUND.PUBLIC.ORDERS TO ROLE MAKER;\n\
         USE ROLE PILOT;\n"
    );
}

#[test]
fn the_page_is_offered_only_the_roles_that_the_user_holds() {
    let mut lab =
        Lab::with("CREATE ROLE held; CREATE ROLE other; GRANT ROLE held TO ROLE SYSADMIN");
    lab.run("USE ROLE held");
    let context = ask!(lab, Request::Overview => Overview).context;
    assert_eq!(context.role, "HELD");
    assert_eq!(
        context.roles,
        ["ACCOUNTADMIN", "HELD", "PUBLIC", "SECURITYADMIN", "SYSADMIN", "USERADMIN"]
    );
    assert!(context.warehouses.is_empty());
}
