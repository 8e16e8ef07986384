def test_a_note_is_dated_in_the_users_time_zone_and_a_bare_date_stays_itself(product):
    product.env["TZ"] = "America/Los_Angeles"
    with product.mcp() as server:
        for entity, time in (("outage", "2025-12-20T23:30:00-08:00"), ("audit", "2025-03-04")):
            server.call("remember", entity=entity, fact=f"The {entity} began", event_time=time, pinned=True)
        briefing = server.injected("SessionStart", source="startup")
    assert "2025-12-20, agent, unreviewed] outage" in briefing
    assert "2025-03-04, agent, unreviewed] audit" in briefing
