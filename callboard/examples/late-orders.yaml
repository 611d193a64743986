# Each night: page through the late orders, write to each customer, wait two days, and follow up.
# It shows a schedule, both loops and a wait, and needs neither a model nor a network.
callboard: 1

tools:
  - name: list_late_orders
    description: List the orders that are late, two on a page.
    kind: code
    effect: read
    label: {en: Listing late orders…, zh: 正在查找延误的订单…}
    parameters:
      type: object
      properties:
        day: {type: string, format: date}
        cursor: {type: integer, minimum: 0, description: The `next` of the page before}
      required: [day, cursor]
    config:
      code: |
        # A sample, with new orders every day. A real shop would call its own API with an http tool.
        CUSTOMERS = [("Ada", "en"), ("李娜", "zh"), ("Sam", "en")]

        def main(day, cursor):
            orders = [
                {"id": f"L{day.replace('-', '')}-{number}", "name": name, "language": language}
                for number, (name, language) in enumerate(CUSTOMERS, 1)
            ]
            return {"orders": orders[cursor : cursor + 2], "next": cursor + 2 if cursor + 2 < len(orders) else None}

  - name: track_late_order
    description: Say whether a late order has arrived since.
    kind: code
    effect: read
    label: {en: "Tracking {{ args.order_id }}…", zh: "正在查询 {{ args.order_id }}…"}
    parameters:
      type: object
      properties:
        order_id: {type: string}
      required: [order_id]
    config:
      code: |
        def main(order_id):
            return {"has_arrived": not order_id.endswith("-2")}

  - name: write_to_customer
    description: Write to the customer of an order.
    kind: code
    effect: write
    title: {en: "Write about {{ args.order_id }}", zh: "就订单 {{ args.order_id }} 联系顾客"}
    label: {en: "Writing about {{ args.order_id }}…", zh: "正在就订单 {{ args.order_id }} 联系顾客…"}
    parameters:
      type: object
      properties:
        order_id: {type: string, x-title: {en: Order, zh: 订单}}
        letter:
          type: string
          enum: [apology, follow_up]
          x-title: {en: Letter, zh: 信件}
          x-labels: {apology: {en: Apology, zh: 致歉}, follow_up: {en: Follow-up, zh: 跟进}}
        text: {type: string, x-title: {en: Text, zh: 内容}}
      required: [order_id, letter, text]
    # An order that is still late tomorrow is listed again, and its customer must not get a second apology.
    once_per: [order_id, letter]
    config:
      code: |
        def main(order_id, letter, text):
            # A sample: nothing is sent. A real shop would use an email tool.
            return {"sent": text}

workflows:
  - slug: late-orders
    name: {en: Chase late orders, zh: 跟进延误订单}
    greeting:
      en: Each night I write to the customers of late orders, and follow up two days later.
      zh: 我每晚联系订单延误的顾客，并在两天后跟进。
    suggestions:
      - {en: Try it now with a wait of 5 seconds., zh: 现在试一次，只等 5 秒。}
    triggers:
      # Last night's run is still asleep when tonight's is due.
      - {name: nightly, cron: "0 2 * * *", overlap: while_waiting, inputs: {wait_seconds: 172800}}
    nodes:
      - {id: start, kind: start, title: {en: Start, zh: 开始}, position: {x: 0, y: 0}}
      - id: pages
        kind: repeat
        title: {en: Page through late orders, zh: 逐页读取延误订单}
        position: {x: 264, y: 0}
        config:
          until: [{left: "{{ result.next }}", op: empty}]
          max_rounds: 100
          body:
            nodes:
              - {id: start, kind: start, title: {en: Start, zh: 开始}}
              - id: page
                kind: tool
                title: {en: Read a page, zh: 读取一页}
                config:
                  tool: list_late_orders
                  arguments: {day: "{{ now[:10] }}", cursor: "{{ previous.next | default(0) }}"}
              - {id: end, kind: end, title: {en: End, zh: 结束}, config: {output: "{{ page.result }}"}}
            edges:
              - {from: start, to: page}
              - {from: page, to: end}
      # An item that fails, as one that has had its apology does, gives null. So only the others are followed up.
      - id: apologies
        kind: each
        title: {en: Apologise for each, zh: 逐个致歉}
        position: {x: -208, y: 270}
        config:
          items: "{{ pages.results | map(attribute='orders') | sum(start=[]) }}"
          keep_going: true
          body:
            nodes:
              - {id: start, kind: start, title: {en: Start, zh: 开始}}
              - id: apologise
                kind: tool
                title: {en: Send an apology, zh: 发送致歉信}
                config:
                  tool: write_to_customer
                  arguments:
                    order_id: "{{ item.id }}"
                    letter: apology
                    text: >-
                      {% if item.language == 'zh' %}{{ item.name }}，您好。很抱歉，您的订单 {{ item.id }} 延误了。
                      {%- else %}Dear {{ item.name }}, we are sorry that your order {{ item.id }} is late.{% endif %}
              - {id: end, kind: end, title: {en: End, zh: 结束}, config: {output: "{{ item }}"}}
            edges:
              - {from: start, to: apologise}
              - {from: apologise, to: end}
      # The wait stands between the loops. Inside one, later items would not begin until the first had woken.
      - id: two_days
        kind: wait
        title: {en: Wait two days, zh: 等待两天}
        position: {x: 720, y: 270}
        config: {seconds: "{{ inputs.wait_seconds | default(5) }}"}
      - id: follow_ups
        kind: each
        title: {en: Follow each up, zh: 逐个跟进}
        position: {x: -208, y: 540}
        config:
          items: "{{ apologies.results | select | list }}"
          keep_going: true
          body:
            nodes:
              - {id: start, kind: start, title: {en: Start, zh: 开始}}
              - id: track
                kind: tool
                title: {en: Track the order, zh: 查询物流}
                config: {tool: track_late_order, arguments: {order_id: "{{ item.id }}"}}
              - id: check
                kind: branch
                title: {en: "Still late?", zh: 仍未送达？}
                config:
                  cases:
                    - {port: still_late, all: [{left: "{{ track.result.has_arrived }}", op: "==", right: false}]}
              - id: follow_up
                kind: tool
                title: {en: Write again, zh: 再次致信}
                config:
                  tool: write_to_customer
                  arguments:
                    order_id: "{{ item.id }}"
                    letter: follow_up
                    text: >-
                      {% if item.language == 'zh' %}{{ item.name }}，订单 {{ item.id }} 仍未送达。如需退款，请回复此信。
                      {%- else %}{{ item.name }}, {{ item.id }} has still not arrived. Reply if you would like a refund.{% endif %}
              - {id: end, kind: end, title: {en: End, zh: 结束}, config: {output: "{{ item.id }}"}}
            edges:
              - {from: start, to: track}
              - {from: track, to: check}
              - {from: check, port: still_late, to: follow_up}
              - {from: follow_up, to: end}
      - id: report
        kind: reply
        title: {en: Report, zh: 汇报}
        position: {x: 944, y: 860}
        config:
          text:
            en: >-
              Late orders: {{ apologies.results | length }}. Apologies: {{ apologies.results | select | list | length }}.
              Follow-ups: {{ follow_ups.results | select | list | length }}.
              Skipped or failed: {{ apologies.errors | length + follow_ups.errors | length }}.
            zh: >-
              延误订单 {{ apologies.results | length }} 个，致歉 {{ apologies.results | select | list | length }} 封，跟进
              {{ follow_ups.results | select | list | length }} 封，跳过或失败
              {{ apologies.errors | length + follow_ups.errors | length }} 个。
    edges:
      - {from: start, to: pages}
      - {from: pages, to: apologies}
      - {from: pages, port: limit, to: apologies}
      - {from: apologies, to: two_days}
      - {from: two_days, to: follow_ups}
      - {from: follow_ups, to: report}
